import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler

from kpm_engine.workspaces.explore.preview import preview_of
from tests.support import load_file, source_of

RANDOM = np.random.default_rng(0)
N = 200
A, B = RANDOM.normal(size=(2, N)).round(4)
KIND = np.where(A + 0.3 * RANDOM.normal(size=N) > 0, "yes", "no")
FLAG = RANDOM.integers(2, size=N)
SPARSE = np.where(np.arange(N) % 25 == 1, abs(B), 0)


def spoilt(column, cells):
    column = column.astype(float)
    column[list(cells)] = list(cells.values())
    return column


def strays(diagnostics):
    return [diagnostic.message for diagnostic in diagnostics if diagnostic.code == "stray-values"]


def test_one_cell_is_named_everywhere_and_does_not_spoil_the_fit(write, command):
    clean = command("fit", write({"a": A, "b": B, "label": KIND}), "--test-share", 0.3)
    path = write({"a": spoilt(A, {5: 999999}), "b": B, "label": KIND})
    result, report = command("fit", path, "--test-share", 0.3), command("inspect", path)
    assert result["test_error"] == pytest.approx(clean["test_error"], abs=0.04)
    (warning,) = report["warnings"]
    assert warning["code"] == "stray-values"
    assert "'a' has a stray 999999 in line 7: filled in" in warning["message"]
    assert warning in result["warnings"]
    assert preview_of(source_of(path)).remarks[0] == warning["message"]
    assert report["features"][0]["missing"] == 1
    assert report["features"][0]["mean"] == pytest.approx(np.delete(A, 5).mean())


@pytest.mark.parametrize("column", [A, FLAG, SPARSE, 50 + 10 * A, np.full(N, 5)])
@pytest.mark.parametrize(
    "cells",
    [
        {0: 123456.0},
        {0: 999999, 9: -9999, 20: 4e7, 33: 999999},
        {3: np.nan, 4: np.nan, 5: 1e30},
        dict.fromkeys(range(0, N, 5), -999),
    ],
)
@pytest.mark.parametrize("share", [0, 0.5])
def test_no_point_is_left_outside_the_ordinary_range(write, column, cells, share):
    path = write({"b": spoilt(B, {7: -5e5}), "a": spoilt(column, cells), "label": KIND})
    data = load_file(path, "--test-share", share)
    x = np.concatenate([data.x, data.x_test])
    assert (x.min(axis=0) >= [B.min(), column.min()]).all()
    assert (x.max(axis=0) <= [B.max(), column.max()]).all()
    assert len(strays(data.diagnostics)) == 2


@pytest.mark.parametrize(
    "cells",
    [{1: 5000, 2: 300, 3: 20}, {1: 5000, 2: 300, 3: 20, 4: 999999}, dict(enumerate(1000 * B[:16]))],
)
def test_strays_of_many_sizes_do_not_flatten_a_compact_column(write, cells):
    data = load_file(write({"a": spoilt(A, cells), "b": B, "label": KIND}))
    assert np.abs(data.x[:, 0]).max() <= np.abs(A).max()
    assert len(strays(data.diagnostics)) == 1


def test_a_test_file_in_other_units_is_named(write):
    test = write({"a": 1000 * A[:90] + 5000, "b": B[:90], "label": KIND[:90]}, "test.csv")
    data = load_file(write({"a": A, "b": B, "label": KIND}), "--test-file", test)
    (message,) = [one.message for one in data.diagnostics if one.code == "far-rows"]
    assert "column 'a' in 90 rows" in message


def test_a_code_does_not_enter_the_mean_that_fills_a_gap(write):
    data = load_file(write({"a": spoilt(A, {0: np.nan, 1: -9999}), "b": B, "label": KIND}))
    np.testing.assert_allclose(data.x[:2, 0], A[2:].mean())


def test_a_test_file_is_judged_by_the_training_rows(write):
    test = write({"label": KIND[:3], "a": [0, 5000, 1], "b": B[:3]}, "test.csv")
    data = load_file(write({"a": A, "b": B, "label": KIND}), "--test-file", test)
    assert data.x_test[:, 0].tolist() == [0, A.max(), 1]
    assert "'a' of the test file has a stray 5000 in line 3" in strays(data.diagnostics)[0]


def test_strays_can_be_kept(write):
    data = load_file(write({"a": spoilt(A, {0: 1e6}), "label": KIND}), "--strays", "keep")
    assert data.x[0, 0] == 1e6
    assert strays(data.diagnostics)[0].endswith("kept, as you asked.")


def test_far_values_that_mark_a_rare_class_stay(write):
    amount = spoilt(A, {1: 800, 2: 900, 3: 700})
    assert load_file(write({"a": amount, "b": B, "label": amount > 99})).x[:, 0].max() == 900


def test_skewed_and_sparse_columns_are_scaled_plainly(write):
    prices = np.array([9.99, 9.99, 19.99, 19.99, 99.99])[np.arange(N) % 5]
    x = np.column_stack(
        [np.exp(2 * A), np.exp(3 * B), 5000 * SPARSE, np.arange(N) == 3, 1 / A, FLAG * 1e6, prices]
    )
    columns = {f"x{k}": column for k, column in enumerate(x.T)}
    data = source_of(write({**columns, "label": KIND})).load()
    np.testing.assert_allclose(data.x, StandardScaler().fit_transform(x), atol=1e-12)
