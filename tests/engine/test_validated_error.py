"""The cross-validated error of a table that has no test rows."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kpm_engine import KPMClassifier
from kpm_engine.data.task import Amounts, Classes
from kpm_engine.machine import fold_count
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.results import validation
from kpm_engine.results.assessment import Assessment
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.measures.validated import VALIDATED_CURVE
from kpm_engine.workspaces.explore.settings import Settings, View
from kpm_gui.launch import main
from tests.support import source_of, warning_codes

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(200, 60)).round(3)
COINS = RANDOM.integers(2, size=200)
QUICK = ["--dim", 4]


def write(folder, x, labels):
    header = ",".join([*(f"c{k}" for k in range(x.shape[1])), "label"])
    np.savetxt(folder / "t.csv", np.c_[x, labels], "%g", ",", header=header, comments="")
    return folder / "t.csv"


def test_every_step_is_repeated_in_each_fold_as_in_a_pipeline(command, tmp_path):
    x, y = X[:90, :3] * [1, 10, 100], np.digitize(X[:90, 0] + X[:90, 5] / 2, [-0.3, 0.8])
    x[::4, 0] = np.nan
    answer = command("fit", path := write(tmp_path, x, y), "--max-dim", 12)
    folds = validation.folds_of(source_of(path).load())
    splits = [(np.flatnonzero(kept), np.flatnonzero(held)) for kept, held in folds]
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), KPMClassifier(max_dim=12))
    mistakes = np.count_nonzero(cross_val_predict(pipeline, x, y, cv=splits) != y)

    assert (len(folds), answer["validation_error"]) == (5, pytest.approx(mistakes / 90))
    interval = binomtest(mistakes, 90).proportion_ci(method="wilson")
    assert answer["validation_interval"] == pytest.approx(list(interval), abs=1e-4)
    assert answer["baseline_error"] == pytest.approx(1 - np.bincount(y).max() / 90)


@pytest.mark.parametrize("rows", [np.arange(200), np.arange(150) % 50], ids=["distinct", "copies"])
def test_coin_flips_score_about_a_half(command, tmp_path, rows):
    answer = command("fit", write(tmp_path, X[rows], COINS[rows]), "--dim", 70)
    low, high = answer["validation_interval"]
    assert answer["train_error"] < 0.25 < low < 0.5 < high


def test_it_leads_the_output_unless_it_is_skipped_or_there_are_test_rows(command, tmp_path, capsys):
    flags = ["fit", write(tmp_path, X[:40, :2], COINS[:40]), *QUICK]
    assert main(list(map(str, flags))) == 0
    first = capsys.readouterr().out.splitlines()[0]
    assert first.startswith(f"Validated error {command(*flags)['validation_error']:.2%}")
    for more in (["--no-validation"], ["--test-share", 0.3]):
        answer = command(*flags, *more)
        assert (answer["validation_error"], answer["validation_interval"]) == (None, None)


def test_a_large_table_needs_fewer_folds_unless_a_class_is_rare(tmp_path, capsys, monkeypatch):
    def needed(rows, rare):
        return fold_count.folds_needed(1 * (np.arange(rows) < rare), Classes(("a", "b")))

    assert [needed(rows, rows // 2) for rows in (1_800, 4_600, 8_000)] == [5, 2, 1]
    assert [needed(4_600, 90), needed(30_000, 90)] == [5, 1]
    monkeypatch.setattr(fold_count, "ENOUGH_ROWS", 40)
    monkeypatch.setattr(fold_count, "ENOUGH_RARE_ROWS", 10)
    assert main(["fit", str(write(tmp_path, X[:, :2], COINS)), "--dim", "4"]) == 0
    assert "40 rows held out" in capsys.readouterr().out


def test_a_class_of_one_row_counts_as_a_mistake(command, tmp_path):
    y = np.append(np.arange(39) % 2, 2)
    answer = command("fit", write(tmp_path, X[:40, :2] + 20 * y[:, None], y), *QUICK)
    assert (answer["train_error"], answer["validation_error"]) == pytest.approx((0, 1 / 40))
    assert answer["validation_balanced_error"] == pytest.approx(1 / 3)


def test_the_curve_may_be_longer_than_a_fold(tmp_path):
    source = source_of(write(tmp_path, X[:25, :6], COINS[:25]))
    settings = Settings(source=source, model=ModelSettings(), view=View(validated_curve=True))
    curve = Explorer().compute(settings).get(VALIDATED_CURVE).losses
    assert (len(curve), np.ptp(curve[19:])) == (25, 0)


def test_a_table_too_small_for_folds_is_still_fitted(command, tmp_path):
    answer = command("fit", write(tmp_path, X[:4, :2], [0, 0, 1, 1]), "--dim", 2)
    assert (answer["n_train"], answer["validation_error"]) == (4, None)


def test_a_long_tail_does_not_hide_that_a_model_beats_guessing():
    labels = 10 ** (3 * X[:, 0])
    guessed = np.full(200, labels.mean())
    good, poor = (
        Assessment(Amounts(), labels, f * labels, guessed, None, False) for f in (0.9, 0.1)
    )
    assert (good.diagnose(), len(poor.diagnose())) == ((), 1)


def test_classes_that_nothing_parts_are_not_weighed(command, tmp_path):
    answer = command("fit", write(tmp_path, np.arange(200)[:, None] // 50, np.arange(200) % 5 == 0))
    assert (answer["validation_error"], "classes-balanced" in warning_codes(answer)) == (0.2, False)
