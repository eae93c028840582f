import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text as Label

from kpm_engine.plotting.marks import Axis, Plot, Symbol, Text
from kpm_engine.plotting.page import draw_row, styled
from kpm_engine.plotting.palette import Ink
from kpm_engine.plotting.panel import DrawnPanel


@pytest.mark.parametrize("height", [2.4, 2.7, 3.0])
def test_a_title_and_its_note_stay_apart_above_a_legend_of_many_classes(height):
    title, note = "Decision boundary", "training 0.8%    test 11.4%"
    plot = Plot(Axis(0, 1, "x"), Axis(0, 1, "y"), note=note, legend_side="below")
    plot.legend = [(Symbol(Ink.TEXT, 4), str(number)) for number in range(16)]
    plot.headline = Text(0, "exact", Ink.MUTED)
    with styled(7):
        figure = Figure((3.4, height), layout="constrained")
        draw_row(figure, [DrawnPanel(name="", title=title, content=plot, aspect=1.15)], 3.4, height)
        figure.draw_without_rendering()
        words = (title.split(), note.split())  # either may be wrapped
        shown = [one for one in figure.findobj(Label) if one.get_text().split() in words]
        first, second = (one.get_window_extent() for one in shown)
    assert not first.overlaps(second)
