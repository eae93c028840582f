import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from kpm_engine import OperatorRidge
from kpm_engine.plotting.ticks import ticks
from kpm_engine.runtime.messages import InputError
from kpm_engine.workspaces.labs import PANELS
from kpm_engine.workspaces.labs.explorer import LabExplorer
from kpm_engine.workspaces.labs.oracle.settings import OracleSettings
from kpm_engine.workspaces.labs.settings import (
    PAGES,
    LabSettings,
    NoiseSettings,
    StabilitySettings,
    Swap,
    with_table,
)
from kpm_engine.workspaces.labs.table import make_table, read_curve_table

CELLS = np.random.default_rng(0).normal(size=(8, 5))
BODY = "1,5,2,3\n2,3,4,5\n4,1,6,8\n"


def stability(page="stability", **fields):
    return LabSettings(page=page, stability=StabilitySettings(**fields))


def read(tmp_path, text):
    (tmp_path / "curves.csv").write_text(text, encoding="utf-8")
    return read_curve_table(tmp_path / "curves.csv")


@pytest.mark.parametrize(
    ("header", "inputs", "positions"),
    [
        (None, 1, [2, 3, 4, 5]),
        ("dose,age,0,0.5,2", 2, [0, 0.5, 2]),
        ("x1,x2,x3,y1,y2", 3, [1, 2]),
        ("fat,900 nm,870 nm,860 nm,850 nm", 1, [850, 860, 870, 900]),
        ("a,b,t=−1,t=0,t=1e1", 2, [-1, 0, 10]),
        ("a,b,day-1,day-2,day-3", 2, [1, 2, 3]),
        ("year,Jan,Feb,Mar,Apr", 1, [1, 2, 3, 4]),
    ],
)
def test_headings_say_which_columns_are_the_curve(header, inputs, positions):
    table = make_table("t", header and header.split(","), CELLS)
    assert (table.inputs, table.split()[2].tolist()) == (inputs, positions)


def test_names_and_row_numbers_are_left_out(tmp_path):
    table = read(tmp_path, ",site,x,3,1\n0,Oslo,1,2,3\n1,Rome,2,4,5\n2,Bern,4,6,8\n")
    assert table.headings == ("x", "3", "1")
    assert table.split()[1].tolist() == [[3, 2], [5, 4], [8, 6]]
    assert len(read(tmp_path, "Oslo,1,2,3\nRome,2,4,5\nBern,4,6,8\n").rows) == 3


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BODY + "5,1,,\n", "curves.csv: The curves are of unequal length: row 4 has 1 of 3"),
        (BODY + "5,1\n", "The number of columns is 2 on line 4"),
        ("x,a,b,c\n" + BODY + "5,1,oops,2\n", "Row 4 has no number in 'b'"),
        (BODY + "5,inf,1,2\n", "Row 4 is too large in 'column 2'"),
        (BODY * 200, "Too many rows: there are 600"),
        ("x,a,b\n", "Too few rows"),
        ("1,2\n2,3\n3,4\n", "Too few columns"),
        ("1,2,3\n1,3,4\n1,4,5\n", "the same inputs"),
        ("1,0,0\n2,0,0\n3,0,0\n", "Every curve is zero"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_table_is_refused_clearly(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (stability(penalty=0), "The penalty λ must be a number from 1e-08 to 10, not 0"),
        (stability(sigma=-1), "The width σ"),
        (stability(m=1), "The number of examples m"),
        (stability(swap=Swap(lift=np.inf)), "The lift"),
        (stability(table=replace(make_table("t", None, CELLS), inputs=4)), "input columns"),
        (LabSettings(noise=NoiseSettings(zeta=0)), "The penalty ζ"),
        (LabSettings(noise=NoiseSettings(smoothness=0)), "The smoothness s"),
        (LabSettings(oracle=OracleSettings(margin=0.6)), "The margin h₀"),
        (LabSettings(oracle=OracleSettings(jumps=3)), "jumps must be one of 2, 4, 6, 8, not 3"),
        (LabSettings(page="third"), "The page"),
    ],
)
def test_impossible_settings_are_refused(settings, words):
    with pytest.raises(InputError, match=words):
        LabExplorer().compute(settings)


def test_settings_survive_json_with_their_table():
    settings = with_table(LabSettings(), make_table("é <b>", None, CELLS))
    settings = replace(
        settings, stability=replace(settings.stability, swap=Swap(input=0.3, draw=2))
    )
    assert msgspec.json.decode(msgspec.json.encode(settings), type=LabSettings) == settings


def test_a_moved_row_gives_the_estimators_fit_in_the_tables_units():
    cells = CELLS * [50, 1, 1, 1, 1] + [2000, 0, 0, 0, 0]
    swap, table = Swap(example=3, input=2010.0, lift=2.0), make_table("t", None, cells)
    settings = stability(table=table, swap=swap, operator="multiplication")
    effect = LabExplorer().compute(settings).effect
    model = OperatorRidge(sigma=0.15 * np.ptp(cells[:, 0]), penalty=0.02, operator="multiplication")
    mean = cells[:, 1:].mean(axis=0)  # of the table as it was, since the bounds need a fixed centre
    cells[2] = [2010, *cells[2, 1:] + 2]
    model.fit(cells[:, :1], cells[:, 1:] - mean)
    np.testing.assert_allclose(effect.curve_after, mean + model.predict([[2010]])[0])
    along = mean + model.predict(effect.line[:, None])
    np.testing.assert_allclose(effect.line_after, along[:, effect.cut])


def test_the_fit_comes_before_the_studies_and_a_move_repeats_none():
    explorer, seen = LabExplorer(), []
    explorer.run(stability(), seen.append)
    assert [len(snapshot.pending) for snapshot in seen] == [3, 2, 1, 0]
    explorer.run(stability(swap=Swap(lift=30)), seen.append)
    assert len(seen) == 5
    assert seen[4].effect.loss_change <= seen[4].guarantees.beta
    explorer.run(stability(penalty=0.5), seen.append)
    assert seen[5].pending == {"size", "grid"}
    assert seen[5].studies["size"] is seen[4].studies["size"]


@pytest.mark.parametrize("table", [None, make_table("t", ["x", "1", "2", "4", "9"], CELLS)])
def test_a_drag_moves_the_cut_to_the_nearest_position(table):
    settings, panel = stability(table=table), PANELS["curves"]
    snapshot = LabExplorer().compute(settings)
    positions = snapshot.effect.positions
    dragged = panel.drag(settings, panel.plot(snapshot), 0.7 * positions[2] + 0.3 * positions[3], 0)
    assert LabExplorer().compute(dragged).effect.cut == 2


def test_leave_one_out_owns_up_to_the_end_of_its_range():
    snapshot = LabExplorer().compute(stability(noise=0, m=60, sigma=0.3, penalty=None))
    assert [diagnostic.code for diagnostic in snapshot.diagnostics] == ["penalty-at-edge"]


FLAT = make_table("flat", None, np.array([[0.0, 7, 7], [1, 7, 7], [1, 7, 7]]))


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize(
    ("noise", "lab"),
    [
        ({"smoothness": 0.25, "n": 100_000, "order": 3}, {"m": 3, "penalty": 1e-8, "sigma": 100}),
        ({"smoothness": 6, "n": 2, "dimension": 4000, "zeta": 1e4}, {"table": FLAT, "penalty": 10}),
    ],
)
def test_every_panel_has_axes_at_the_extremes(page, noise, lab):
    lab = StabilitySettings(grid_points=4, **lab)
    snapshots = []
    margin, rule = (0.05, "theorem") if lab.table else (0.5, "slope")
    oracle = OracleSettings(margin=margin, rule=rule, jumps=8, n=50, largest_n=100, repeats=0)
    settings = LabSettings(page=page, noise=NoiseSettings(**noise), oracle=oracle, stability=lab)
    LabExplorer().run(settings, snapshots.append)
    for snapshot in snapshots:
        for panel in (panel for panel in PANELS.values() if panel.page == page):
            plot = panel.plot(snapshot)
            assert all(axis.low < axis.high and ticks(axis, 6) for axis in (plot.x, plot.y))
