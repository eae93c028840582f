import json

import numpy as np
import pytest

from kpm_gui.launch import main
from tests.support import model_rows, write_models


@pytest.fixture
def slope(capsys):
    def run(path, *flags):
        status = main(["slope", str(path), "--json", *flags])
        out, err = capsys.readouterr()
        assert status == (0 if out else 2)
        return json.loads(out) if out else err

    return run


def codes(result):
    return [warning["code"] for warning in result["warnings"]]


def test_it_matches_capushe(slope, capushe_tables):
    jump = slope(capushe_tables / "datacapushe.csv")
    assert (jump["selected"], jump["warnings"]) == ("K=21", [])
    assert jump["constant"] == pytest.approx(1.293625, abs=1e-6)
    regression = slope(capushe_tables / "datacapushe.csv", "--method", "regression")
    assert (regression["selected"], regression["warnings"]) == ("K=21", [])
    assert regression["constant_range"] == pytest.approx([1.177745, 2.615476], abs=1e-6)


@pytest.mark.parametrize("flags", [[], ["--method", "regression"], ["--stretch", "K=13", "K=21"]])
def test_it_warns_where_capushe_is_confidently_wrong(slope, capushe_tables, flags):
    result = slope(capushe_tables / "datapartialcapushe.csv", *flags)
    assert (result["selected"], codes(result)) == ("K=3", ["truncated"])


def test_no_cut_of_the_full_table_is_wrong_in_silence(slope, capushe_tables, tmp_path):
    lines = (capushe_tables / "datacapushe.csv").read_text().splitlines()
    for count in range(10, 50):
        (tmp_path / "cut.csv").write_text("\n".join(lines[: count + 1]))
        result = slope(tmp_path / "cut.csv")
        assert result["selected"] == "K=21" or result["warnings"], count


@pytest.mark.parametrize("flags", [[], ["--method", "regression"], ["--stretch", "m30", "m12"]])
@pytest.mark.parametrize("unit", [1e-12, 1, 1e9])
def test_the_answer_ignores_units_and_the_order_of_rows(slope, tmp_path, flags, unit):
    rows = [[*row[:3], row[3] * unit] for row in model_rows()]
    np.random.default_rng(0).shuffle(rows)
    result = slope(write_models(tmp_path / "m.csv", rows), *flags)
    assert (result["selected"], result["warnings"]) == ("m8", [])
    assert result["constant"] == pytest.approx(0.5 * unit)


@pytest.mark.parametrize(
    ("header", "order", "constant"),
    [
        (None, [0, 1, 2, 3], 0.5),
        (["0", "1", "2", "3"], [0, 1, 2, 3], 0.5),
        (["a", "b", "c", "d"], [0, 1, 2, 3], 0.5),
        (["Risk", "Complexity", "Penalty shape", "Name"], [3, 2, 1, 0], 0.5),
        (["", "model", "pen", "complexity", "contrast"], [2, 0, 1, 2, 3], 0.5),
        (["model", "dimension", "loss"], [0, 2, 3], 0.005),
    ],
)
def test_layouts(slope, tmp_path, header, order, constant):
    rows = [[row[column] for column in order] for row in model_rows()]
    result = slope(write_models(tmp_path / "m.csv", rows, header, ";"))
    assert (result["selected"], result["models"]) == ("m8", 40)
    assert result["constant"] == pytest.approx(constant)


def test_gaps_and_repeats_are_left_out_and_said(slope, tmp_path):
    rows = [*model_rows(), ["worse", 0.08, 8, 9.0]]
    rows[19][3] = "NA"
    result = slope(write_models(tmp_path / "m.csv", rows))
    assert (result["selected"], result["models"]) == ("m8", 39)
    assert codes(result) == ["missing-values", "repeated-complexity"]
    assert "line 21" in result["warnings"][0]["message"]
    assert "line 42" in result["warnings"][1]["message"]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (model_rows(5), "Too few models: 5"),
        ([], "no rows"),
        ([[*row[:3], -row[3]] for row in model_rows()], "rises with complexity"),
        ([[*row[:3], 1] for row in model_rows()], "is constant"),
        ([[row[0], -row[1], *row[2:]] for row in model_rows()], "must grow with complexity"),
        ([*model_rows(), ["x", 1, 99, "low"]], "Line 42: the risk 'low' is not a number"),
        ([*model_rows(), ["x", 1, 99, "-inf"]], "Line 42: the risk is infinite"),
        (model_rows(2001), "the limit is 2,000"),
    ],
)
def test_bad_tables_are_refused_in_one_line(slope, tmp_path, rows, words):
    message = slope(write_models(tmp_path / "m.csv", rows))
    assert words in message
    assert message.count("\n") == 1


@pytest.mark.parametrize(
    ("header", "order", "words"),
    [
        (["name", "complexity", "risk", "aic"], [0, 2, 3, 1], "column 'aic'"),
        (["pen_n", "complexity", "risk"], [1, 2, 3], "column 'pen_n'"),
        (None, [0, 1, 2, 0], "Line 1: the risk 'm1'"),
    ],
)
def test_a_column_is_not_guessed(slope, tmp_path, header, order, words):
    rows = [[row[column] for column in order] for row in model_rows()]
    assert words in slope(write_models(tmp_path / "m.csv", rows, header))


@pytest.mark.parametrize("method", ["jump", "regression"])
@pytest.mark.parametrize("failed", [0, 3])
def test_one_huge_risk_changes_nothing(slope, tmp_path, method, failed):
    rows = model_rows()
    rows[failed][3] = 1e10
    result = slope(write_models(tmp_path / "m.csv", rows), "--method", method)
    assert (result["selected"], result["warnings"]) == ("m8", [])


def test_a_row_of_totals_is_skipped_and_said(slope, tmp_path):
    result = slope(write_models(tmp_path / "m.csv", [*model_rows(), ["Total", 9, 999, 99]]))
    assert (result["selected"], result["models"], codes(result)) == ("m8", 40, ["skipped-lines"])


def test_fit_points_a_table_of_models_to_slope(tmp_path, capsys):
    assert main(["fit", str(write_models(tmp_path / "m.csv", model_rows()))]) == 2
    assert "command slope" in capsys.readouterr().err
