import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.datasets import load_iris, make_moons
from sklearn.preprocessing import scale

from kpm_engine.data.dataset import Dataset
from kpm_engine.data.sources.benchmarks import BENCHMARKS
from kpm_engine.data.sources.bundled import BUNDLED
from kpm_engine.data.sources.generators import GENERATORS
from kpm_engine.data.sources.law import Law
from kpm_engine.data.sources.sources import find_source
from kpm_engine.data.task import Classes
from kpm_engine.runtime.messages import InputError

PLANAR = [name for name in GENERATORS if not name.startswith("breiman")]


def load(name, **settings):
    return replace(find_source(name), **settings).load()


def test_no_name_is_used_twice():
    names = [*GENERATORS, *BUNDLED, *BENCHMARKS]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize("name", GENERATORS)
def test_generators_are_standardised_and_keep_their_balance(name):
    data = load(name, balance=0.3)
    np.testing.assert_allclose(data.x_test.mean(axis=0), 0, atol=0.05)
    np.testing.assert_allclose(data.x_test.std(axis=0), 1, atol=0.05)
    assert data.labels_test.mean() == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("name", GENERATORS)
def test_a_larger_sample_extends_a_smaller_one_and_a_new_seed_does_not(name):
    small, large, other = load(name, size=50), load(name, size=80), load(name, size=50, seed=0)
    np.testing.assert_array_equal(small.x, large.x[:50])
    np.testing.assert_array_equal(small.labels, large.labels[:50])
    assert not np.isin(other.x, small.x).any()
    assert not np.isin(other.x, other.x_test).any()


def test_moons_have_the_law_of_scikit_learns():
    x, y = make_moons(20_000, noise=0.3, random_state=0)
    data = load("moons")
    for label in (0, 1):
        ours, theirs = data.x_test[data.labels_test == label], scale(x)[y == label]
        np.testing.assert_allclose(ours.mean(axis=0), theirs.mean(axis=0), atol=0.04)
        np.testing.assert_allclose(np.cov(ours.T), np.cov(theirs.T), atol=0.04)


def test_twonorm_has_its_published_bayes_error():
    data = load("breiman-twonorm")
    assert ((data.x_test.sum(axis=1) > 0) != data.labels_test).mean() == pytest.approx(
        0.023, abs=0.004
    )


@pytest.mark.parametrize("name", PLANAR)
@pytest.mark.parametrize("noise", [0.0, 0.01, 0.3])
def test_quadrature_and_sampling_describe_one_law(name, noise):
    law = Law(GENERATORS[name].pieces, noise, balance=0.35)
    nodes, weights = law.quadrature(1_300)
    sample, _ = law.sample(100_000, seed=0)
    frequencies = np.random.default_rng(0).normal(size=(2, 6))

    assert (weights > 0).all()
    np.testing.assert_allclose(weights @ nodes**2, 1, atol=1e-3)
    expected = np.exp(1j * sample @ frequencies).mean(axis=0)
    np.testing.assert_allclose(weights @ np.exp(1j * nodes @ frequencies), expected, atol=0.01)


@pytest.mark.parametrize(
    ("name", "rows", "features", "classes"),
    [("wdbc", 569, 30, 2), ("wine", 178, 13, 3), ("iris", 150, 4, 3), ("digits", 357, 64, 2)],
)
def test_bundled_sets(name, rows, features, classes):
    data = load(name)
    assert len(data.x) + len(data.x_test) == rows
    assert (data.x.shape[1], len(data.class_names)) == (features, classes)
    assert len(data.x_test) / rows == pytest.approx(0.3, abs=0.01)


def test_scaling_is_learnt_on_the_training_rows_and_can_be_undone():
    data = load("iris")
    np.testing.assert_allclose(data.x.mean(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(data.x.std(axis=0), 1)
    restored = np.concatenate([data.x, data.x_test]) * data.scale + data.offset
    np.testing.assert_allclose(np.sort(restored, axis=0), np.sort(load_iris().data, axis=0))


def test_a_constant_feature_survives_scaling():
    x = np.column_stack([np.full(7, 0.1), np.arange(7.0)])
    data = Dataset.of(x, np.arange(7) % 2, Classes(("a", "b"))).standardized()
    np.testing.assert_allclose(data.x[:, 0], 0, atol=1e-15)


def test_choosing_classes_relabels_the_test_rows_too():
    whole, alone = load("iris"), load("iris", classes=(("virginica",),))
    assert alone.class_names == ("the rest", "virginica")
    np.testing.assert_array_equal(alone.labels, whole.labels == 2)
    np.testing.assert_array_equal(alone.labels_test, whole.labels_test == 2)
    pair = load("iris", classes=(("setosa",), ("virginica",)))
    assert (pair.class_names, len(pair.x), len(pair.x_test)) == (("virginica", "setosa"), 70, 30)


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("iris", {"classes": (("rose",),)}, "no class 'rose'.*'setosa'"),
        ("iris", {"classes": (("setosa",), ("setosa",))}, "two different"),
        ("iris", {"test_share": 1.0}, "test share"),
        ("moons", {"size": 10**9}, "size must be a whole number from 1 to 2,000,000"),
        ("moons", {"noise": -1.0}, "noise"),
        ("moons", {"seed": -1}, "seed"),
        ("image", {"split": 21}, "split must be a whole number from 1 to 20"),
        ("mooons", {}, "no file or data set 'mooons'.*moons"),
    ],
)
def test_bad_settings_are_refused_by_cause(name, settings, cause):
    with pytest.raises(InputError, match=cause):
        load(name, **settings)
