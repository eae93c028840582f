import numpy as np
import pytest

from kpm_engine.data.copies import find_copies
from tests.support import held_rows, load_file

RANDOM = np.random.default_rng(0)
POINTS, COINS = RANDOM.normal(size=(60, 2)).round(5), RANDOM.integers(2, size=60)
COUNTS = RANDOM.integers(0, [40, 12, 6], size=(300, 3))
PATTERNS = RANDOM.integers(2, size=(10, 24))[RANDOM.integers(10, size=500)]


def columns_of(rows):
    return {"a": POINTS[rows, 0], "b": POINTS[rows, 1], "label": COINS[rows]}


def repeats(data):
    return [
        diagnostic.message for diagnostic in data.diagnostics if diagnostic.code == "repeated-rows"
    ]


@pytest.mark.parametrize(
    "x",
    [
        POINTS,
        COUNTS,
        COUNTS[:, :1],
        np.column_stack([COUNTS, 2 * COUNTS, COUNTS**2]),
        RANDOM.integers(0, [4, 2, 2], size=(2000, 3)),
        PATTERNS ^ (RANDOM.random(PATTERNS.shape) < 0.03),
        RANDOM.exponential(size=(300, 4)) * (RANDOM.random((300, 4)) < 0.2),
        np.zeros((9, 2)),
    ],
)
def test_rows_that_coincide_by_chance_are_not_copies(x):
    assert find_copies(x.astype(float)) is None


@pytest.mark.parametrize(
    "x",
    [
        np.repeat(POINTS, 5, axis=0),
        POINTS[RANDOM.integers(60, size=60)],
        np.concatenate([POINTS, POINTS[:3]]),
        np.tile(np.indices((4, 4, 4)).reshape(3, -1).T, (2, 1)),
    ],
)
def test_copies_share_a_number(x):
    groups = find_copies(x.astype(float))
    assert ((groups == groups[:, None]) == (x == x[:, None]).all(axis=2)).all()


def test_no_test_row_is_a_copy_of_a_training_row(write):
    path = write({"id": range(300), **columns_of(np.tile(np.arange(60), 5))})
    data = load_file(path, "--test-share", 0.3)
    assert not set(data.x[:, 0]) & set(data.x_test[:, 0])
    assert abs(len(data.x_test) - 90) <= 5
    assert [message[:15] for message in repeats(data)] == ["240 rows repeat"]
    assert repeats(load_file(path)) == repeats(data)


def test_a_test_file_that_repeats_training_rows_is_reported(write):
    train = write(columns_of(np.arange(40)))
    for first, expected in ((30, ["in 10 of its 30 rows"]), (40, [])):
        test = write(columns_of(np.arange(first, 60)), "test.csv")
        messages = repeats(load_file(train, "--test-file", test))
        assert all(part in message for part, message in zip(expected, messages, strict=True))


@pytest.mark.parametrize("seed", [None, *range(20)])
def test_folds_keep_groups_whole_and_both_classes_in_training(seed):
    random = np.random.default_rng(seed or 99)
    groups = random.integers(12, size=50)
    signs = np.where((groups == groups[0]) | (random.random(50) < 0.02), 1.0, -1.0)
    folds = held_rows(signs, 5, seed, groups)
    assert len(folds) == 5
    assert np.sum(folds, axis=0).max() == 1
    for held in folds:
        assert not set(groups[held]) & set(groups[~held])
        assert set(signs[~held]) == {-1, 1}


def test_folds_of_groups_are_stratified():
    groups = np.arange(150) // 3
    signs = np.where(groups < 10, 1.0, -1.0)
    counts = [(held.sum(), (signs[held] > 0).sum()) for held in held_rows(signs, 5, 1, groups)]
    assert counts == [(30, 6)] * 5
