"""Ordinary research tables on which a careless program gives wrong numbers, and the right ones."""

import numpy as np
import pandas as pd
import pytest

from tests.support import warning_codes

NO_BETTER = "no-better-than-guessing"


@pytest.fixture
def cases(shared_data):
    return shared_data("hard-cases")


@pytest.fixture
def predict_new(cases, command, tmp_path):
    """Fit a table, and predict its file of new rows. Give both answers, and the true labels."""

    def run(name, *flags):
        fitted = command("fit", cases / f"{name}.csv", "--save-model", tmp_path / "m.kpm", *flags)
        new = cases / f"{name}-new.csv"
        return fitted, command("predict", tmp_path / "m.kpm", new), pd.read_csv(new).iloc[:, -1]

    return run


@pytest.mark.parametrize(
    ("case", "key", "low", "high"),
    [
        ("several-rows-per-patient.csv", "validation_error", 0.4, 0.6),
        ("noise.csv --test-share 0.4", "test_error", 0.35, 0.65),
        ("one-nonzero.csv --task regression", "validation_rmse", 0.17, 0.22),
        ("caseid-kept.csv", "validation_error", 0.4, 0.6),
        ("county.csv --test-share 0.3", "test_error", 0, 0.2),
        ("date-feature.csv", "validation_rmse", 2.5, 3.5),
        ("typed-dates.xlsx", "validation_error", 0, 0.05),
        ("below-limit.csv", "validation_error", 0, 0.02),
        ("spectra.csv --test-share 0.3", "test_rmse", 0, 1.3 * 0.28),
    ],
)
def test_the_error_is_that_of_new_rows(cases, command, case, key, low, high):
    name, *flags = case.split()
    answer = command("fit", cases / name, *flags, "--jobs", 1)
    assert low <= answer[key] <= high
    is_noise = name in (
        "several-rows-per-patient.csv",
        "noise.csv",
        "one-nonzero.csv",
        "caseid-kept.csv",
    )
    assert (NO_BETTER in warning_codes(answer)) == is_noise


@pytest.mark.parametrize(
    ("name", "means", "code"),
    [
        ("minus-200.csv", {"co": 1.804, "temp": 16.86, "sensor": 1003.0}, "-200"),
        ("minus-9.csv", {"smoker": 0.594, "stage": 2.563, "chol": 245.1}, "-9"),
        ("labelled-missing-code.dta", {"age": 45.54}, "-9"),
    ],
)
def test_a_missing_code_is_named_and_enters_no_mean(cases, command, name, means, code):
    answer = command("inspect", cases / name)
    found = {one["name"]: one["mean"] for one in answer["features"] if one["missing"]}
    assert found == pytest.approx(means, rel=1e-3)
    assert all(f"such as {code} in" in warning["message"] for warning in answer["warnings"])


def test_columns_get_their_roles(cases, command):
    def roles(name):
        answer = command("inspect", cases / name)
        return answer["label"], answer["task"], [one["name"] for one in answer["left_out"]]

    assert roles("two-targets.csv") == ("Y2", "regression", ["Y1"])
    assert roles("train-flag-last.csv") == ("level", "regression", ["train"])
    assert roles("caseid-kept.csv")[2] == ["CASEID"]
    assert command("inspect", cases / "na-is-a-class.csv")["classes"] == {
        "AS": 26,
        "EU": 14,
        "NA": 20,
    }


def test_a_drifting_series_is_judged_on_its_future(predict_new):
    fitted, answer, truth = predict_new("drift", "--jobs", 1)
    assert fitted["validation_scheme"] == "time"
    assert 0.7 < fitted["validation_rmse"] / answer["rmse"] < 1.5
    lower, upper = np.transpose(answer["intervals"])
    assert np.mean((lower <= truth) & (truth <= upper)) == pytest.approx(0.9, abs=0.06)


@pytest.mark.parametrize("flags", [[], ["--dim", 8, "--class-weight", "balanced"]])
def test_weighed_classes_keep_their_real_probabilities(predict_new, flags):
    fitted, answer, truth = predict_new("rare-class", "--no-validation", *flags)
    chances = np.array(answer["probabilities"])[:, 1]
    assert ("classes-balanced" in warning_codes(fitted)) == (not flags)
    assert chances.mean() == pytest.approx(0.07, abs=0.012)
    assert np.mean((chances - (truth == "yes")) ** 2) <= 0.067


def test_predict_has_the_error_of_a_test_file(cases, predict_new):
    fitted, answer, _ = predict_new("coded", "--test-file", cases / "coded-new.csv")
    assert answer["error"] == pytest.approx(fitted["test_error"])
    assert (answer["error"] < 0.11, answer["filled"].count(["b"])) == (True, 26)


def test_a_word_is_a_gap_and_a_repeated_heading_is_refused(cases, command, tmp_path):
    command("fit", cases / "towns.csv", "--no-validation", "--save", scene := tmp_path / "s.kpm")
    answer = command("predict", scene, cases / "towns-word.csv")
    assert (len([*filter(None, answer["predictions"])]), answer["filled"][-1]) == (100, ["age"])
    assert "mixed-column" in warning_codes(answer)
    assert "named 'age'" in command("predict", scene, cases / "towns-same-heading.csv")


@pytest.mark.parametrize("name", ["zeros", "price"])
def test_what_is_never_negative_is_not_predicted_so(predict_new, name):
    _, answer, truth = predict_new(name, "--no-validation")
    assert min(np.min(answer["intervals"]), *answer["predictions"]) >= 0
    if name == "price":
        assert np.median(np.abs(answer["predictions"] / truth - 1)) < 0.255


def test_long_tails_do_not_swamp_the_kernel(predict_new):
    assert predict_new("long-tails", "--no-validation")[1]["error"] < 0.205


def test_tiny_numbers_are_saved(cases, command, tmp_path):
    command("fit", cases / "tiny-numbers.csv", "--no-validation", "--save", tmp_path / "s.kpm")
    assert command("predict", tmp_path / "s.kpm", cases / "tiny-numbers.csv")["error"] < 0.5
