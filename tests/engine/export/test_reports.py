"""What the pages of a report say, read back from the PDF."""

import csv
from datetime import date
from pathlib import Path

import pytest
from msgspec.structs import replace
from pypdf import PdfReader

from kpm_engine.plotting.blocks import Paragraph
from kpm_engine.plotting.document import render_document
from kpm_engine.plotting.scripts import MARK, fonts_for, in_order
from kpm_engine.runtime.version import __version__
from kpm_engine.workspaces.scenes.archive import load_scene, save_scene
from kpm_engine.workspaces.scenes.lesson import table_scene
from kpm_engine.workspaces.scenes.worksheet import Answer
from kpm_gui.launch import main
from tests.support import write_amounts, write_wide_table

SAMPLES = Path(__file__).parents[1] / "lessons" / "samples"
ANSWERS = SAMPLES / "answers-2.kpm"


def pages_of(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


@pytest.fixture
def report(tmp_path):
    def run(*arguments):
        assert main(["report", *map(str, arguments), "-o", str(tmp_path / "out.pdf")]) == 0
        return pages_of(tmp_path / "out.pdf")

    return run


def test_a_handout_has_the_text_and_gives_nothing_away(report):
    text = " ".join(report(SAMPLES / "format-2.toml"))
    for words in ("costs $5 or $10, and the fit is", "B. Yes", "Why did that work?"):
        assert words in text
    assert "Moons, 60 training and 10,000 test points, noise 0.3, seed 1. Gaussian kernel" in text
    assert not any(words in text for words in ("They do", "D = 7 is set", "Answers"))
    assert text.count("Decision boundary") == 3


def test_a_hand_in_begins_with_one_page_of_answers_and_marks(report):
    first, views = report(ANSWERS)
    written = load_scene(ANSWERS).worksheet.open_sheet.answers[2].text
    assert first.startswith(f"Answers of A student {date.today().isoformat()} 0 of 2 for")
    assert " ".join(written.split()) in first
    assert "D = 9 is set" in views


def test_a_class_s_marks_make_one_table(tmp_path):
    scene = load_scene(ANSWERS)
    lesson = scene.worksheet.open_sheet.lesson
    better = scene.worksheet.at(lesson, 0).with_answer(Answer(lesson.steps[0].predict.right_option))
    better = better.at(lesson, 1).with_answer(Answer("reached"))
    save_scene(replace(scene, worksheet=replace(better, name="=B")), tmp_path / "b.kpm")
    assert (
        main(["report", str(ANSWERS), str(tmp_path / "b.kpm"), "-o", str(tmp_path / "m.csv")]) == 0
    )
    header, *rows = csv.reader((tmp_path / "m.csv").read_text("utf-8-sig").splitlines(True))
    assert (header[:4], len(header)) == (["file", "name", "marks", "out of"], 7)
    assert [row[1:6] for row in rows] == [
        ["A student", "0", "2", "0", ""],
        ["'=B", "2", "2", "1", "1"],
    ]


@pytest.mark.parametrize("classes", [2, 3, 0])
def test_a_study_begins_with_its_finding_and_agrees_with_fit(report, tmp_path, command, classes):
    path = tmp_path / "table.csv"
    table = write_wide_table(path, classes, rows=50) if classes else write_amounts(path, 50)
    table.write_text(table.read_text() + table.read_text().splitlines()[-1].replace("p49", "p50"))
    fitted = command("fit", table, "--save", tmp_path / "s.kpm")
    pages = report(tmp_path / "s.kpm")
    text = " ".join(pages)
    error = f"error of {fitted['validation_error']:.1%}" if classes else "RMSE of"
    assert len(pages) in (2, 3)
    assert text.startswith("table.csv The average predicts")
    figure = f"AUC {fitted['auc']:.3f}" if classes else f"R² {fitted['r2']:.3f}"
    parts = [
        error,
        figure,
        "Choosing D",
        "Importance",
        "The worst rows",
        "Method",
        "5 folds",
        "Used:",
        "Warnings",
        __version__,
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert all(warning["message"] in text for warning in fitted["warnings"])
    assert not any(secret in text for secret in (str(tmp_path), "p1"))


def test_a_study_finds_its_test_rows_and_says_that_rivals_keep_their_thresholds(
    report, command, tmp_path
):
    train, test = (write_wide_table(tmp_path / f"{rows}.csv", rows=rows) for rows in (40, 30))
    command("fit", train, "--test-file", test, "--threshold", 0.2, "--save", tmp_path / "s.kpm")
    text = " ".join(report(tmp_path / "s.kpm", "--compare"))
    assert "The worst rows file line" in text
    assert "at its usual threshold" in text


def test_answers_and_a_table_never_share_a_report(report, tmp_path):
    scene = table_scene(write_wide_table(tmp_path / "private.csv", rows=30), None, "no label")
    worksheet = load_scene(ANSWERS).worksheet.closed()
    save_scene(replace(scene, worksheet=worksheet), tmp_path / "both.kpm")
    assert "private" not in " ".join(report(tmp_path / "both.kpm"))
    study = " ".join(report(tmp_path / "both.kpm", "--study"))
    assert "The spectrum of 30 rows" in study
    assert "Centred Gaussian kernel, σ = " in study
    assert "A student" not in study


def test_a_user_s_text_is_never_markup_and_a_letter_with_no_font_is_named(tmp_path):
    text = r'#panic("x") *a* $\frac{$ <b>'
    sections = [
        [
            Paragraph(text, "title"),
            Paragraph("word " * 1_500 + text, "text", True),
            Paragraph("\U0001e7e0"),
        ]
    ]
    pdf, missing = render_document(sections)
    (tmp_path / "a.pdf").write_bytes(pdf)
    pages = " ".join(pages_of(tmp_path / "a.pdf"))
    assert (pages.count("word"), pages.count(text)) == (1_500, 2)
    assert missing == fonts_for("σ a \U0001e7e0")[1]
    assert fonts_for("σ é ق") == ([], "")


def test_a_name_that_runs_from_the_right_leaves_the_number_after_it():
    assert in_order("مريض جدا 12%, b") == f"{MARK}مريض جدا{MARK} 12%, b"
    assert in_order("plain 12%") == "plain 12%"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lecture-9 -o a.pdf", "must be one of lecture-1"),
        ("slope -o a.png", "must end in one of .pdf, .csv"),
        ("slope -o a.pdf --label y", "only to a table"),
        ("slope hinge -o a.pdf", "of one source"),
        ("slope -o a.csv", "is no scene"),
    ],
)
def test_a_faulty_report_is_refused(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["report", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
