"""Cells that are not what they seem: dates, limits, codes for a missing value, and NA."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from rdata import conversion, unparser

from tests.support import load_file, warning_codes

RANDOM = np.random.default_rng(0)
N = 60
U, V = RANDOM.normal(size=(2, N)).round(3)
DAYS = [datetime(2020, 1, 1) + timedelta(11 * k) for k in range(N)]
YEARS = 2020 + 11 * np.arange(N) / 365.25
AGES, SCALE = RANDOM.integers(18, 80, N), np.arange(N) % 5 + 1


@pytest.fixture
def read(write):
    return lambda values: load_file(write({"v": values, "u": U, "target": V}))


@pytest.mark.parametrize(
    ("spelling", "days_off"),
    [
        *((one, 0) for one in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d%b%Y")),
        *((one, 0) for one in ("%B %d %Y", "%Y-%m-%dT%H:%M:%S+02:00", "%a %b %d %H:%M:%S %Y")),
        *((one, 31) for one in ("%Y-%m", "%b-%y", "%m/%Y")),
    ],
)
def test_a_date_is_a_number_of_years(read, spelling, days_off):
    data = read([day.strftime(spelling) for day in DAYS])
    np.testing.assert_allclose(data.x[:, 0], YEARS, atol=(days_off + 1) / 365, rtol=0)
    assert warning_codes(data) == ["time-order"]


def test_quarters_are_dates_and_codes_are_not(read):
    quarters = read([f"{2000 + k // 4}-Q{k % 4 + 1}" for k in range(N)]).x[:, 0]
    np.testing.assert_allclose(quarters, 2000 + np.arange(N) / 4, atol=0.01, rtol=0)
    for form in ("MAR-100%d", "100%d-3", "1200 Market St %d"):
        assert read(np.char.mod(form, SCALE)).encoding.features[0].levels


def test_the_order_of_day_and_month_is_doubted_or_else_kept_for_new_rows(write, read):
    assert "date-order" in warning_codes(read([f"{k % 12 + 1}/{k % 5 + 1}/2020" for k in range(N)]))
    training = write({"v": [day.strftime("%m/%d/%Y") for day in DAYS], "target": V})
    test = write({"v": ["07/02/2020", "01/02/2020"], "target": [0, 0]}, "new.csv")
    assert load_file(training, "--test-file", test).x_test[:, 0] == pytest.approx(
        [2020.5, 2020], abs=0.01
    )


def write_r(frame, path):
    data = conversion.convert_python_to_r_data(frame.assign(v=18_262 + 11.0 * np.arange(N)))
    column, converter = data.object.value[0], conversion.ConverterFromPythonToR()
    column.attributes = converter.convert_to_r_attributes({"class": "Date"})
    column.info.attributes = column.info.object = True
    unparser.unparse_file(path, data)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("t.parquet", pd.DataFrame.to_parquet),
        ("t.dta", lambda frame, path: frame.to_stata(path, write_index=False)),
        ("t.sav", lambda frame, path: pyreadstat.write_sav(frame, str(path))),
        ("t.rds", write_r),
    ],
)
def test_typed_dates_are_the_same_numbers(tmp_path, read, name, save):
    save(pd.DataFrame({"v": DAYS, "u": U, "target": V}), tmp_path / name)
    np.testing.assert_array_equal(load_file(tmp_path / name).x, read(DAYS).x)


@pytest.mark.parametrize(("cell", "value"), [("<0.5", 0.25), ("≤ 4", 2), (">99", 99), ("<LOD", 0)])
def test_a_limit_stays_at_its_end_of_the_scale(read, cell, value):
    assert set(read(np.where(U < -0.5, cell, AGES.astype(str))).x[U < -0.5, 0]) == {value}


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (AGES, [-1] * 5),
        (AGES, [-9]),
        (AGES, [-200, -200]),
        (1_000 * AGES - 18_000, [-9, -9]),
        (SCALE, [-1, -2, -7, -8, -9] * 2),
        (SCALE, [97, 98, 99, 99]),
        (SCALE % 2, [9] * 8),
        (8 * U, [-99.9] * 30),
    ],
)
def test_codes_are_filled_in(read, values, codes):
    rest = values[len(codes) :]
    expected = [*[rest.mean()] * len(codes), *rest]
    np.testing.assert_allclose(read([*codes, *rest]).x[:, 0], expected)


@pytest.mark.parametrize(
    "levels",
    [
        [-1, 1],
        [-1, 0.7, 0.8, 1],
        [-1, 2, 5],
        [-9, -3, 3, 9],
        [-20, 1, 2, 3],
        [1, 3, 9],
        range(-3, 9),
    ],
)
def test_real_levels_stay_even_beside_a_column_of_codes(write, levels):
    values = np.resize(levels, N)
    data = load_file(write({"v": values, "age": np.where(U > 1, -1, AGES), "target": V}))
    assert (data.x[:, 0].tolist(), data.x[:, 1].min() > 0) == (values.tolist(), True)


@pytest.mark.parametrize(
    ("others", "kept"), [(["EU", "Asia"], 3), (["CR", "PR"], 2), (["a", "b"], 2)]
)
def test_na_is_a_class_only_among_places(write, others, kept):
    assert len(load_file(write({"u": U, "label": ["NA", *others] * 20})).class_names) == kept


@pytest.mark.parametrize(
    "column",
    [
        {"case_number": RANDOM.permutation(9_000)[:N]},
        {"uid": RANDOM.permutation(N)},
        {"is_train": SCALE > 1},
        {"set": ["train", "holdout"] * 30},
        {"Remarks": ["seen"] * N},
    ],
)
def test_a_last_column_that_is_no_measurement_is_neither_label_nor_feature(write, column):
    data = load_file(write({"u": U, "sales": V, **column}))
    assert (data.label_column, data.feature_names) == ("sales", ("u",))
