"""Rows are held out by group or forward in time, wherever a column or the user says so."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from kpm_engine.data.schemes import ByGroup, ForwardInTime
from kpm_engine.data.task import Amounts, Classes
from kpm_engine.results.validation import folds_of
from tests.support import load_file, source_of, warning_codes

RANDOM = np.random.default_rng(0)
N = 120
WHO = np.arange(N) // 4
U, V = RANDOM.normal(size=(2, N)).round(3)
NOISE = {"u": U, "v": V, "label": RANDOM.integers(2, size=N)}
ALIKE = {"u": U[WHO] + V / 9, "v": V[WHO] + U / 9, "label": NOISE["label"][WHO]}
DAYS = np.datetime64("2021-01-01") + np.arange(N).astype("timedelta64[D]")
WORDS = np.array([first + second for first in "BDKLMT" for second in ("an", "el", "ix", "o", "ur")])


def splits_of(scheme, labels, task, seed):
    is_test = scheme.test_rows(labels, task, 0.3, seed)
    return [(~is_test, is_test), *scheme.folds(labels, task, seed)]


@pytest.mark.parametrize("task", [Classes(("a", "b", "c")), Amounts()])
@pytest.mark.parametrize("sizes", [[4] * 30, [60, *[1] * 20, *[8] * 5], [40] * 3])
def test_no_group_is_parted_and_no_later_row_is_trained_on(task, sizes):
    for seed in range(5):
        random = np.random.default_rng(seed)
        keys = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
        labels = random.integers(3, size=N) if task.names else random.normal(size=N)
        (_, is_test), *folds = splits = splits_of(ByGroup.of(keys), labels, task, seed)
        assert (np.sum([held for _, held in folds], axis=0) == 1).all()
        assert 0 < is_test.mean() < 0.7
        assert not any(set(keys[kept]) & set(keys[held]) for kept, held in splits)
        splits = splits_of(ForwardInTime.of(keys), labels, task, seed)
        assert len(splits) > 1
        assert all(keys[kept].max() < keys[held].min() for kept, held in splits)


@pytest.mark.parametrize(
    ("heading", "values", "others", "is_group"),
    [
        ("PatientID", WHO, NOISE, True),
        ("USUBJID", np.char.mod("S-%d", WHO), NOISE, True),
        ("subject", WHO // 10, NOISE, True),
        ("", WHO, ALIKE, True),
        ("who", WORDS[WHO], ALIKE, True),
        ("chart", RANDOM.permutation(9_000)[WHO], ALIKE, True),
        ("patient_id", np.where(np.arange(N) % 4, "", np.char.mod("P%d", WHO)), NOISE, True),
        ("name", [f"phon_S{who}_{row % 4}.wav" for row, who in enumerate(WHO)], ALIKE, True),
        ("county", WORDS[WHO], NOISE, False),
        ("make", WORDS[WHO], NOISE | {"u": 2 * U[WHO] + V, "v": 2 * V[WHO] + U}, False),
        ("subject", WORDS[WHO % 4], NOISE, False),
        ("room_no", WHO % 12, NOISE, False),
        ("year", 1990 + WHO, ALIKE, False),
        ("dose", WHO // 2, NOISE | {"label": WHO // 2 > 6}, False),
        ("dose", WHO // 2, NOISE | {"label": WHO // 2 + U / 99}, False),
        ("pay", 7 * WHO**2, {key: values[WHO] for key, values in NOISE.items()}, False),
        ("cabin", np.where(WHO % 3, "", np.char.mod("C%d", WHO)), ALIKE, False),
    ],
)
def test_a_subject_is_a_group_and_a_feature_is_not(write, heading, values, others, is_group):
    data = load_file(write({heading: values, **others}, header=bool(heading)))
    assert (data.scheme.name == "groups") == is_group
    assert len(data.encoding.features) == (2 if is_group or heading == "cabin" else 3)
    if is_group and heading != "subject":
        groups = data.scheme.groups
        assert len(set(zip(groups, WHO, strict=True))) == len(set(groups)) == 30


def test_ids_that_only_begin_alike_are_no_groups(write):
    ids = [f"{3000 + who}-{row}" for row, who in enumerate(WHO)]
    assert load_file(write({"patient_id": ids, **NOISE})).scheme.name == "rows"


def test_an_index_of_pandas_that_repeats_names_the_groups(tmp_path):
    pd.DataFrame(NOISE, WORDS[WHO]).to_json(tmp_path / "t.json", orient="split")
    assert len(set(load_file(tmp_path / "t.json").scheme.groups)) == 30


@pytest.mark.parametrize(
    ("dates", "scheme"),
    [
        ({"Year": 1900 + np.arange(N)}, "time"),
        ({"year": [2021] * N, "month": 1 + WHO // 7, "day": 1 + np.arange(N) % 28}, "time"),
        ({"year": 1990 + RANDOM.permutation(WHO)}, "rows"),
        ({"year": 50 + WHO}, "rows"),
        ({"year_built": 1900 + np.arange(N)}, "rows"),
    ],
)
def test_rows_in_the_order_of_their_years_are_held_out_in_time(write, dates, scheme):
    data = load_file(write({**dates, "u": U, "target": V}))
    assert data.scheme.name == scheme
    if scheme == "time":
        folds = data.scheme.folds(data.labels, Amounts(), 0)
        assert all(np.flatnonzero(kept).max() < np.flatnonzero(held).min() for kept, held in folds)


@pytest.mark.parametrize(
    ("flags", "scheme"),
    [
        ("", "groups"),
        ("--no-group", "time"),
        ("--time date", "time"),
        ("--time u --group id", "groups"),
        ("--no-group --no-time", "rows"),
    ],
)
def test_groups_win_over_dates_unless_the_user_says(write, command, flags, scheme):
    path = write({"id": WHO, "date": DAYS, **NOISE})
    assert command("inspect", path, *flags.split())["validation_scheme"] == scheme


@pytest.mark.parametrize(
    ("days", "is_in_order"),
    [
        (DAYS[::-1], True),
        (DAYS[WHO], True),
        (np.where(WHO % 7, DAYS.astype(str), ""), True),
        (RANDOM.permutation(DAYS), False),
    ],
)
def test_a_table_in_order_of_date_is_tested_on_its_latest_rows(write, days, is_in_order):
    data = load_file(write({"when": days, **NOISE}), "--test-share", 0.25)
    training, test = (days.astype(str)[rows] for rows in data.rows)
    assert (max(training) < min(test), data.scheme.name == "time") == (is_in_order, is_in_order)
    for kept, held in folds_of(data) if is_in_order else ():
        assert max(training[kept]) < min(training[held])


def test_the_interval_counts_groups_and_a_test_file_may_not_share_them(write, command):
    path = write({"patient": WHO, **ALIKE})
    answer = command("fit", path, "--dim", 20, "--jobs", 1)
    expected = binomtest(round(30 * answer["validation_error"]), 30).proportion_ci(method="wilson")
    assert answer["validation_interval"] == pytest.approx(list(expected), abs=0.02)
    assert "by patient, 30 groups" in answer["warnings"][0]["message"]
    parted = command("fit", path, "--dim", 20, "--no-group", "--jobs", 1)
    assert parted["validation_error"] < expected.low

    data = source_of(path, "--test-file", write({"patient": WHO + 28, **NOISE}, "t.csv")).load()
    assert (len(set(data.test_groups)), data.diagnostics[0].message[:9]) == (30, "In 8 rows")


@pytest.mark.parametrize("rule", ["auto", "cv-dim", "slope"])
def test_a_class_that_comes_only_at_the_end_is_fitted(write, command, rule):
    answer = command("fit", write({"date": DAYS, "u": U, "label": WHO > 27}), "--select", rule)
    assert (answer["validation_error"], "time-order" in warning_codes(answer)) == (None, True)
