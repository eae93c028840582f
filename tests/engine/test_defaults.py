"""What `fit` does about ties between classes, a rare class, and repeated rows."""

import numpy as np
import pytest

from kpm_engine import KPMClassifier
from kpm_engine.data.dataset import Dataset
from kpm_engine.data.task import Classes
from kpm_engine.machine.average import blend
from kpm_engine.machine.predictor import break_ties
from kpm_engine.machine.settings import ModelSettings
from kpm_engine.runtime.cache import Cache
from tests.support import fit_model, held_rows, source_of, warning_codes, write_rare_class


def test_a_tie_goes_to_the_larger_class():
    scores = np.array([[-3, -2, -1.5], [-1, -1, -1], [1, -1, 1], [0.2, 0.1, -1]])
    broken = break_ties(scores.copy(), class_sizes=np.array([2, 30, 10]))
    assert broken.argmax(axis=1).tolist() == [2, 1, 2, 0]
    np.testing.assert_allclose(broken, scores, atol=1e-6)


def test_rows_that_no_class_claims_do_not_go_to_the_first(shared_data, command):
    data_flags = [shared_data("tables/classes/automobile.csv"), "--test-share", 0.3]
    data = source_of(*data_flags).load()
    model = KPMClassifier(select="slope", max_dim=50).fit(data.x, data.labels)
    scores, predicted = model.decision_function(data.x_test), model.predict(data.x_test)
    is_unclaimed, sizes = np.isclose(scores.max(axis=1), -1), np.bincount(data.labels)

    assert (is_unclaimed.mean() > 0.3, sizes.argmin()) == (True, 0)
    assert set(predicted[is_unclaimed]) == {sizes.argmax()}
    assert predicted.tolist() == scores.argmax(axis=1).tolist()
    result = command("fit", *data_flags, "--select", "slope", "--max-dim", 50)
    assert result["test_error"] == pytest.approx(np.mean(predicted != data.labels_test))


def test_fit_weighs_the_classes_equally_where_the_estimator_gives_one_class(tmp_path, command):
    table = write_rare_class(tmp_path / "rare.csv")
    usual, plain, asked = (
        command("fit", table, *flags)
        for flags in ([], ["--class-weight", "none"], ["--class-weight", "balanced"])
    )
    assert (plain["train_confusion"], warning_codes(plain)) == (
        [[180, 0], [20, 0]],
        ["no-boundary", "no-better-than-guessing"],
    )
    assert warning_codes(usual) == ["classes-balanced", *warning_codes(asked)]
    assert usual["train_confusion"] == asked["train_confusion"]
    assert usual["train_balanced_error"] < 0.4

    data = source_of(table).load()
    model = KPMClassifier().fit(data.x, data.labels)
    assert (model.predict(data.x).any(), warning_codes(model)) == (False, ["no-boundary"])


@pytest.fixture(scope="module")
def coin_flips():
    """Eighty rows with labels that nothing predicts, each three times over, shuffled."""
    random = np.random.default_rng(0)
    rows = random.permutation(np.repeat(np.arange(80), 3))
    x, labels = random.normal(size=(80, 8)), random.integers(2, size=80)
    return Dataset.of(x[rows], labels[rows], Classes(("heads", "tails"))), rows


@pytest.mark.parametrize("seed", [None, 3])
def test_each_row_is_held_out_once_and_with_all_its_copies(coin_flips, seed):
    data, rows = coin_flips
    folds = held_rows(2.0 * data.labels - 1, 5, seed, data.scheme.groups)
    assert (np.sum(folds, axis=0) == 1).all()
    assert [(held.sum(), set(rows[held]) & set(rows[~held])) for held in folds] == [(48, set())] * 5


@pytest.mark.parametrize("rule", ["cv-dim", "holdout", "auto"])
def test_copies_do_not_make_coin_flips_look_learnable(coin_flips, rule):
    data, _ = coin_flips

    def estimated_error(data):
        result = fit_model(data, ModelSettings(select=rule, sigma=1.5, max_dim=50))
        if rule != "auto":
            return result.choices[0].criterion[0].min()
        (found,) = blend(*result.spec.basis.features(data, Cache()), data, np.ones(240), None)
        return np.mean((found.left_out[:, 0] > 0) != data.labels[found.rows])

    near_copies = data.x + np.random.default_rng(1).normal(scale=1e-6, size=data.x.shape)
    assert estimated_error(data) > 0.3
    assert estimated_error(Dataset.of(near_copies, data.labels, data.task)) < 0.25


@pytest.mark.parametrize(
    ("names", "second_share", "event"),
    [
        (("event", "none"), 0.9, 0),
        (("a", "b"), 0.9, 0),
        (("a", "b"), 0.1, 1),
        (("no", "yes"), 0.9, 1),
    ],
)
def test_the_event_is_the_class_that_is_named_so_or_else_the_rarer(names, second_share, event):
    assert Classes(names).event((np.arange(10) < 10 * second_share).astype(int)) == event
