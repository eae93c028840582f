import numpy as np
import pytest

from tests.support import load_file

RANDOM = np.random.default_rng(0)
N = 120
U, V = RANDOM.normal(size=(2, N)).round(3)
CLASS = np.arange(N) // 60
SHUFFLED = RANDOM.permutation(N)
RISING = 1000 + RANDOM.integers(1, 6, N).cumsum()
TWIN = np.array(["dead", "alive"])[CLASS]


def leaks(data):
    return [
        diagnostic.message for diagnostic in data.diagnostics if diagnostic.code == "label-leak"
    ]


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("status", TWIN),
        ("status", np.where(np.arange(N) % 3, TWIN, "")),
        ("status", np.where(np.arange(N) % 3, TWIN, "unknown")),
        ("status", np.char.add(TWIN, RANDOM.choice(list("abc"), N))),
        ("status", 4 - 2 * CLASS),
        ("days to death", np.where(CLASS, U, np.nan)),
        ("patient_no", RISING),
        ("PatientNumber", RISING[::-1]),
        ("patient_id", RISING),
        ("patient", RISING),
        ("patient", [f"P-{number}" for number in RISING]),
        ("visit", np.arange(N) + 7),
        ("", RISING),
    ],
)
def test_a_leak_is_left_out_until_it_is_asked_for(write, name, column):
    path = write({name: column, "u": U, "v": V, "label": CLASS})
    data = load_file(path)
    assert data.feature_names == ("u", "v")
    assert [f"{name or '1'!r} is left out" in message for message in leaks(data)] == [True]
    assert len(load_file(path, "--features", 1, "u").encoding.features) == 2


@pytest.mark.parametrize(("name", "ids"), [("case no", RISING), ("animal", np.arange(N))])
def test_an_id_is_found_in_shuffled_rows(write, name, ids):
    data = load_file(write({"u": U, name: ids[SHUFFLED], "label": CLASS[SHUFFLED]}))
    assert (data.feature_names, len(leaks(data))) == (("u",), 1)


@pytest.mark.parametrize("dose", [U, (1000 * U).astype(int), np.sort(U), U.round()])
def test_a_measurement_that_decides_the_label_is_kept_and_named(write, dose):
    data = load_file(write({"dose": dose, "v": V, "label": dose > 0.2}))
    assert data.feature_names == ("dose", "v")
    assert ["'dose' is kept" in message for message in leaks(data)] == [True]


def test_the_only_feature_is_kept(write):
    data = load_file(write({"status": TWIN, "label": CLASS}))
    assert (data.x.shape[1], len(leaks(data))) == (1, 1)


def test_a_trait_of_some_classes_is_no_leak(write):
    kind = np.arange(N) % 3
    data = load_file(write({"milk": (kind == 0) * 1, "u": U, "label": kind}))
    assert (data.feature_names, data.diagnostics) == (("milk", "u"), ())


def test_the_label_s_indicator_columns_are_left_out(write):
    kind = np.arange(N) % 3
    indicators = {f"is {code}": (kind == code) * 1 for code in range(3)}
    data = load_file(write({**indicators, "u": U, "label": kind}))
    assert (data.feature_names, len(leaks(data))) == (("u",), 3)


def test_random_record_numbers_are_left_out(write):
    records = RANDOM.choice(90_000, N, replace=False) + 10_000
    assert load_file(write({"u": U, "record": records, "label": CLASS})).feature_names == ("u",)


def test_chance_in_a_tiny_table_is_no_leak(write):
    data = load_file(write({"a": "xxxyyy", "b": [1, 2, 3, 5, 6, 8], "label": "pppqqq"}))
    assert (data.x.shape[1], data.diagnostics) == (2, ())
