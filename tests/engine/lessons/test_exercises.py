"""Goals, a student's answers in a scene, and the report."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from kpm_engine import KPMClassifier
from kpm_engine.plotting import document
from kpm_engine.plotting.blocks import Paragraph
from kpm_engine.plotting.formula import split_formulas
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.scenes.archive import load_scene, save_scene
from kpm_engine.workspaces.scenes.goal import OTHER_DATA, Goal
from kpm_engine.workspaces.scenes.lesson import load_lesson, table_scene
from kpm_engine.workspaces.scenes.scene import Scene
from kpm_engine.workspaces.scenes.worksheet import Answer, Worksheet
from kpm_gui.launch import main
from tests.support import write_wide_table

SAMPLES = Path(__file__).parent / "samples"
WRITTEN = "It <b>bends</b> more, at $1 or x$y$.\nÇa marche."


def answered_scene():
    lesson = load_lesson(SAMPLES / "format-2.toml")
    own = lesson.steps[2].scene
    own = replace(own, explore=own.explore.choosing(dim=9))
    worksheet = Worksheet(name="A student").at(lesson, 0).with_answer(Answer("No"))
    return replace(own, worksheet=worksheet.at(lesson, 2).with_answer(Answer(WRITTEN, own)))


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Run the command, and return the text and the titles of the panels that the pages hold."""
    pages, draw = [], document._draw_page
    monkeypatch.setattr(document, "DOTS_PER_INCH", 30)
    monkeypatch.setattr(
        document, "_draw_page", lambda *given: pages.append(draw(*given)) or pages[-1]
    )

    def run(*arguments):
        pages.clear()
        assert main(["report", *map(str, arguments), "-o", str(tmp_path / "out.pdf")]) == 0
        assert (tmp_path / "out.pdf").read_bytes().count(b"/Type /Page ") == len(pages)
        texts = [text.get_text() for page in pages for text in page.texts]
        titles = (axes.get_title("left") for page in pages for axes in page.axes)
        return "".join(texts), [title.partition(":")[0] for title in titles]

    return run


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("so $x$, and $a + b$.", ["x", "a + b"]),
        ("$5 or $10", []),
        ("from $5 to 10$ or $20", ["5 to 10"]),
        ("US$5-US$10, or 5 $ and 6 $", []),
        (r"\$x\$ and $\$$", []),
    ],
)
def test_prices_are_not_formulas(text, formulas):
    assert [piece for piece, is_math in split_formulas(text) if is_math] == formulas


def test_a_goal_is_judged_on_the_steps_own_data():
    settings = load_lesson(SAMPLES / "format-2.toml").steps[1].scene.explore.choosing(dim=9)
    source, snapshot = settings.source, Explorer().compute(settings)
    data = snapshot.sample
    peer = KPMClassifier(sigma=snapshot.model.sigma, dim=9).fit(data.x, data.labels)
    error = 1 - peer.score(data.x_test, data.labels_test)

    def assess(on=source, **limits):
        return Goal(text="", **limits).assess(snapshot, on)

    below = {"test_error": error + 1e-9, "dimension": 10}
    assert assess(below=below) == (True, f"test error {error:.2%}, D = 9")
    assert not assess(below=below | {"dimension": 9})[0]
    assert not assess(below=below, above={"sigma": 100})[0]
    assert assess(below={"test_rmse": 1}) == (False, "This model has no test RMSE.")
    assert assess(replace(source, noise=0.5), below=below) == (False, OTHER_DATA)
    assert assess(replace(source, size=99), below=below) == (False, OTHER_DATA)
    assert assess(replace(source, size=99), below={"n_train": 61}) == (True, "n = 60")


def test_a_scene_keeps_answers_with_their_lesson_and_a_released_one_opens(tmp_path):
    save_scene(scene := answered_scene(), tmp_path / "mine.kpm")
    assert load_scene(tmp_path / "mine.kpm") == scene
    sheet = load_scene(SAMPLES / "answers-2.kpm").worksheet.open_sheet
    assert (sheet.step, sheet.answers[0].text, sheet.answers[2].text) == (2, "No", WRITTEN)
    assert [sheet.scene_at(index).explore.model.dim for index in range(3)] == [7, 2, 9]
    assert sheet.lesson.steps[1].goal.below == {"train_error": 0.15, "dimension": 12}


def test_answers_follow_an_edited_lesson_or_else_stay_with_its_earlier_copy():
    worksheet = answered_scene().worksheet
    lesson = worksheet.open_sheet.lesson
    guess, reach, say = lesson.steps

    def answered(*steps):
        sheets = worksheet.at(replace(lesson, steps=steps), 0).sheets
        return [(sheet.step, sorted(sheet.answers)) for sheet in sheets]

    assert answered(reach, replace(guess, title="Typo"), reach, replace(say, ask="Why?")) == [
        (0, [1, 3])
    ]
    assert answered(guess, replace(say, title="New", ask="Another?")) == [(0, [0]), (None, [2])]


def test_saved_answers_name_no_folder(tmp_path):
    write_wide_table(tmp_path / "t.csv")
    (tmp_path / "l.toml").write_text('title = ""\ndata = "t.csv"\n[[step]]\ntitle = ""\nask = "?"')
    lesson = load_lesson(tmp_path / "l.toml")
    worksheet = Worksheet().at(lesson, 0).with_answer(Answer("!", lesson.steps[0].scene))
    save_scene(Scene(worksheet=worksheet), tmp_path / "a.kpm")
    scenes = load_scene(tmp_path / "a.kpm").worksheet.scenes()
    assert {scene.explore.source.name for scene in scenes} == {"t.csv"}


def test_a_handout_has_the_text_and_gives_nothing_away(report):
    text, panels = report(SAMPLES / "format-2.toml")
    for words in ("costs $5 or $10, and the fit is $f_D(x)$.", "B.  Yes", "Why did that work?"):
        assert words in text
    assert "Moons, 60 training and 10,000 test points, noise 0.3, seed 1. Gaussian kernel" in text
    assert not any(words in text for words in ("They do", "D = 7 is set", "exercises done"))
    assert panels == ["Decision boundary"] * 3


def test_a_students_report_has_the_answers_and_their_views(report):
    text, panels = report(SAMPLES / "answers-2.kpm")
    for words in (
        "A student: 2 of 3 exercises done.",
        "You chose “No”",
        "They do.",
        "D = 9 is set",
    ):
        assert words in text
    assert WRITTEN.replace("\n", "") in text
    assert panels[:2] == ["Decision boundary", "Choosing D"]


def test_the_report_of_a_table_agrees_with_fit(report, tmp_path, command):
    table = write_wide_table(tmp_path / "table.csv", rows=50)
    table.write_text(table.read_text() + table.read_text().splitlines()[-1].replace("p49", "p50"))
    (text, panels), fitted = report(table), command("fit", table)
    assert f"Validated error {fitted['validation_error']:.2%}" in text
    assert "table.csv: 51 points for training" in text
    assert fitted["warnings"]
    assert all(warning["message"] in text for warning in fitted["warnings"])
    assert {"Decision boundary", "Validated confusion"} <= set(panels)
    assert str(tmp_path) not in text
    assert "Rows" not in panels


def test_answers_and_a_table_never_share_a_report(report, tmp_path):
    scene = table_scene(write_wide_table(tmp_path / "private.csv", rows=30), None, "no label")
    worksheet = answered_scene().worksheet.closed()
    save_scene(replace(scene, worksheet=worksheet), tmp_path / "both.kpm")
    assert "private" not in report(tmp_path / "both.kpm")[0]
    study = report(tmp_path / "both.kpm", "--study")[0]
    assert "The spectrum of 30 rows" in study
    assert "Centred Gaussian kernel, σ = " in study
    assert not any(words in study for words in ("A student", "500"))


def test_long_text_stays_on_its_pages():
    with document.styled():
        pages = document._paginate(
            [[Paragraph("word " * 1_500 + "x" * 400 + r" $\frac{$", "text", True)]]
        )
    lines = [strip.line for page in pages for strip in page if strip.line]
    assert "".join(run.text for line in lines for run in line.runs).count("word ") == 1_500
    assert max(line.inches for line in lines) <= document.WIDTH
    assert len(pages) == 2
    assert all(sum(strip.height for strip in page) <= document.HEIGHT for page in pages)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lecture-9 -o a.pdf", "must be one of lecture-1"),
        ("slope -o a.png", "must end in .pdf"),
        ("slope -o a.pdf --label y", "only to a table"),
    ],
)
def test_a_faulty_report_is_refused(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["report", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
