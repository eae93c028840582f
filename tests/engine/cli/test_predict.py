import csv
import datetime
import shutil

import numpy as np
import pytest
from msgspec.structs import replace
from openpyxl import Workbook

from kpm_engine.data.formats.reading import read_table
from kpm_engine.workspaces.any_curve import CurveSettings
from kpm_engine.workspaces.labs.settings import with_table
from kpm_engine.workspaces.labs.table import read_curve_table
from kpm_engine.workspaces.scenes.archive import load_scene, save_scene
from kpm_gui.launch import main


def write(name, rows, **dialect):
    with open(name, "w", newline="", encoding="utf-8") as file:  # noqa: PTH123
        csv.writer(file, **dialect).writerows(rows)
    return name


def training_rows(count=80, seed=0):
    """Column b follows column a closely, and c and the site are noise."""
    a, noise, c = np.random.default_rng(seed).normal(size=(3, count))
    b = a + 0.1 * noise
    return [["a", "b", "c", "site", "label"]] + [
        [f"{a[k]:.4f}", f"{b[k]:.4f}", f"{c[k] + 5:.4f}", "nsw"[k % 3], "pq"[int(a[k] > 0)]]
        for k in range(count)
    ]


@pytest.fixture
def study(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command("fit", write("train.csv", training_rows()), "--dim", 4, "--save", "study.kpm")


@pytest.fixture
def predict(study, command, tmp_path):
    def predict(name):
        answer = command("predict", "study.kpm", name, "-o", "out.csv")
        with (tmp_path / "out.csv").open(newline="", encoding="utf-8-sig") as file:
            return answer, list(csv.reader(file))

    return predict


@pytest.mark.parametrize("separator", ",;\t")
def test_cells_and_rows_come_out_as_they_went_in(predict, separator):
    odd = ["NA", "?", "null", "None", "-", "1.10", "1.1", "007", "12345678901234567890", "1e3"]
    odd += ["-$5.00", "-12%", "-3,10", "2024-01-05", " padded ", "two\nlines", "--", "-5 kg"]
    rows = [["id", "a", "", "b", "c", "site", "mass  (kg)"]]
    rows += [[cell, "0.50", "", "5e-1", ["NA", "+5"][k % 2], "N", ""] for k, cell in enumerate(odd)]
    for place in (1, 4, len(rows) + 2):
        rows.insert(place, [""] * 7)
    answer, out = predict(write("new.csv", rows, delimiter=separator))
    assert [row[:-5] for row in out] == rows
    assert out[0][-5:] == ["prediction", "score", "P(p)", "P(q)", "filled"]
    assert [row[-1] for row in out[1:]] == [("c" if row[4] == "NA" else "") for row in rows[1:]]
    assert answer["predictions"] == [("q" if any(row) else None) for row in rows[1:]]
    assert [row[-5] or None for row in out[1:]] == answer["predictions"]


@pytest.mark.parametrize(
    ("text", "firsts", "predictions"),
    [
        ("a,b,c,site\n1,1,5,n\n\n-1,-1,5,n\n\n\n", ["1", "", "-1"], ["q", None, "p"]),
        ("a,b,c,site\r\r\n1,1,5,n\r\r\n-1,-1,5,n\r\r\n", ["1", "-1"], ["q", "p"]),
        ("Title\n\na,b,c,site\n# note\n1,1,5,n\nTotal,1,5,\n", ["1", "Total"], ["q", None]),
        ("a,b,c,site\n(m),(m),(s),\n1,1,5,n\n-1,-1,5,n\n", ["(m)", "1", "-1"], ["q", "p"]),
        ("sep=;\n\n1,0;1,0;5,0;n\n;;;\n-1,0;-1,0;5,0;n\n", ["1,0", "", "-1,0"], ["q", None, "p"]),
        (
            "@relation r\n@attribute a real\n@attribute b real\n@attribute c real\n"
            "@attribute site string\n@data\n1.0,1,?,n\n\n-1.00,-1,5,n\n",
            ["1.0", "-1.00"],
            ["q", "p"],
        ),
    ],
)
def test_lines_that_are_not_data(predict, tmp_path, text, firsts, predictions):
    (tmp_path / "new.txt").write_bytes(text.encode())
    answer, out = predict("new.txt")
    assert ([row[0] for row in out[1:]], answer["predictions"]) == (firsts, predictions)


def test_formulas_stay_text(predict):
    formulas = ["=1+1", " =1+1", "@SUM(A1)", "-2+3", "+A1", "-1 A1"]
    rows = [["a", "b", "c", "site", "=note"], *([1, 1, 5, "n", cell] for cell in formulas)]
    out = predict(write("new.csv", rows))[1]
    assert [row[4] for row in out] == [f"'{row[4]}" for row in rows]


def test_a_workbook_keeps_its_spellings(predict):
    book = Workbook()
    book.active.append(["a", "b", "c", "site", None, "id", "code", "share", "day"])
    book.active.append([1.125, 1, "NA", "n", None, "1.10", 7, 0.07, datetime.date(2024, 1, 5)])
    book.active.append([])
    book.active.append([-1, -1, 5, "n", None, "1.1", 8, 0.5, "?"])
    book.active["G2"].number_format, book.active["H2"].number_format = "000", "0.0%"
    book.save("new.xlsx")
    assert [row[:-4] for row in predict("new.xlsx")[1][1:]] == [
        ["1.125", "1", "NA", "n", "", "1.10", "007", "7.0%", "2024-01-05", "q"],
        [""] * 10,
        ["-1", "-1", "5", "n", "", "1.1", "8", "0.5", "?", "p"],
    ]


def test_arrays_keep_long_integers(predict):
    columns = {"a": [1.5, -1], "b": [1.5, -1], "c": [5, 5], "site": ["n", "n"]}
    np.savez("new.npz", **columns, id=[2**60 + 1, 2**60 + 2], code=["007", "NA"])
    header, *rows = predict("new.npz")[1]
    assert [row[header.index("id")] for row in rows] == [str(2**60 + 1), str(2**60 + 2)]
    assert [row[header.index("code")] for row in rows] == ["007", "NA"]


def test_far_rows_are_marked_with_the_column_at_fault(predict):
    rows = [
        ["site", "c", "b", "a"],
        ["n", 5, 0.5, 0.5],
        ["n", 50, 0.5, 0.5],
        ["s", 5, -1_000, 1],
        ["s", 5, 1.5, -1.5],  # each value is usual, but not the pair
        ["w", 5, "", 1.9],  # the mean of b would be such a pair
        ["unseen", 5, 1, 1],
    ]
    answer, out = predict(write("new.csv", rows))
    assert answer["far"][:3] + answer["far"][4:] == [None, "c", "b", None, None]
    assert answer["far"][3] in ("a", "b")
    assert out[0][4:] == ["prediction", "score", "P(p)", "P(q)", "filled", "far"]
    assert answer["filled"] == [None] * 4 + [["b"], ["site"]]
    assert [row[-1] or None for row in out[1:]] == answer["far"]
    assert "lines 3, 4, 5" in {w["code"]: w["message"] for w in answer["warnings"]}["far-rows"]


def test_a_row_is_not_far_for_want_of_its_category(predict, command):
    train = [[a, site, label] for a, _, _, site, label in training_rows(300)]
    command("fit", write("train.csv", train), "--dim", 4, "--save", "study.kpm")
    answer, _ = predict(write("new.csv", [train[0], [0.1, "", "p"], [90, "", "q"]]))
    assert answer["far"] == [None, "a"]


def test_ordinary_rows_are_not_far_and_a_stray_cell_hides_nothing(predict, command):
    assert not any(predict(write("new.csv", training_rows(200, seed=1)))[0]["far"])
    rows = training_rows()
    rows[5][2] = 999_999
    command("fit", write("train.csv", rows), "--dim", 4, "--save", "study.kpm")
    assert predict(write("new.csv", [rows[0], [0, 0, 500, "n", "p"]]))[0]["far"] == ["c"]


@pytest.mark.parametrize("has_header", [True, False])
def test_no_input_of_a_scene_is_replaced(command, capsys, tmp_path, monkeypatch, has_header):
    (data := tmp_path / "data").mkdir()
    monkeypatch.chdir(data)
    for part, rows in (("first", training_rows()), ("second", training_rows(20, seed=1))):
        write(f"{part}.csv", [row[:-1] for row in rows])
        write(f"{part}-answers.csv", [row[-1:] for row in rows[not has_header :]])
    files = ["--labels", "first-answers.csv", "--test-file", "second.csv"]
    files += ["--test-labels", "second-answers.csv"]
    command("fit", "first.csv", *files, "--dim", 4, "--save", tmp_path / "study.kpm")
    write("models.csv", [["dim", "risk"], *([k, 1 / k] for k in range(1, 20))])
    write("curves.csv", [["x", "y1", "y2"], *([k, k + 1, k * k] for k in range(5))])
    scene = load_scene(tmp_path / "study.kpm")
    curve = CurveSettings(name="models.csv", table=read_table(data / "models.csv"))
    labs = with_table(scene.labs, read_curve_table(data / "curves.csv"))
    save_scene(replace(scene, curve=curve, labs=labs), tmp_path / "study.kpm")

    monkeypatch.chdir(tmp_path)
    write("new.csv", training_rows(5))
    (tmp_path / "l.toml").write_text('title = "L"\nfile = "study.kpm"\n[[step]]\ntitle = "S"\n')
    for path in list(data.iterdir()):
        for target in (path, shutil.copy(path, "renamed.csv")):
            assert "holds the data" in command("predict", "study.kpm", "new.csv", "-o", target)
    write(data / "first.csv", training_rows(90))  # edited since
    for name in ("study.kpm", "l.toml"):
        assert main(["figure", name, "-o", "data/first.csv"]) == 2
        assert "holds the data" in capsys.readouterr().err


def test_an_earlier_output_is_replaced_unless_a_scene_was_made_from_it(study, command, tmp_path):
    (tmp_path / "results").mkdir()
    write("new.csv", training_rows())
    for _ in range(2):
        assert command("predict", "study.kpm", "new.csv", "-o", "results/train.csv")["scores"]
    write("notes.csv", [["something", "else"], [1, 2]])
    assert command("predict", "study.kpm", "new.csv", "-o", "notes.csv")["scores"]
    command("fit", "notes.csv", "--label", "label", "--dim", 4, "--save", "next.kpm")
    assert "holds the data" in command("predict", "next.kpm", "new.csv", "-o", "notes.csv")
