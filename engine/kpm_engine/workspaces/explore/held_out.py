"""What the test rows say: the errors of the classifiers, and of the Bayes rule."""

from collections.abc import Callable, Hashable

import numpy as np
from msgspec.structs import replace

from kpm_engine.basis.eigenfunctions import Basis
from kpm_engine.model.bases import BASIS_SIZES
from kpm_engine.model.confusion import Confusion
from kpm_engine.model.decision import decide
from kpm_engine.plotting.field import COARSE_RESOLUTION, Contours
from kpm_engine.runtime.arrays import Array, row_blocks
from kpm_engine.solvers.classifier import Classifier, member_scores
from kpm_engine.solvers.risks import clipped_risks, error_rates
from kpm_engine.theory.bayes import log_odds
from kpm_engine.workspaces.explore.snapshot import Bayes, HeldOut
from kpm_engine.workspaces.explore.stages import Stages

MAX_KEPT_ROWS = 50_000


def measure_held_out(stages: Stages, classifier: Classifier, count: int) -> HeldOut | None:
    """`count` is the length of the risk curve."""
    if not len(stages.data.x_test):
        return None

    def curves(functions: Array, signs: Array) -> Array:
        scores = member_scores(functions, stages.path.coefficients(count))
        return np.array([*_error_shares(scores, signs), clipped_risks(scores, signs)])

    def averaged(functions: Array, signs: Array) -> Array:
        return _error_shares(classifier.scores(functions)[:, None], signs)

    key: Hashable = ("test errors", stages.path_key, count)
    *shares, risks = _mean_over_test_rows(stages, key, count, curves)
    shown = np.array(shares)[:, min(classifier.dimension, count) - 1]
    if classifier.weights is not None:
        key = ("test error", stages.classifier_key(classifier))
        shown = _mean_over_test_rows(stages, key, classifier.dimension, averaged)[:, 0]
    sizes = np.bincount(stages.data.labels_test, minlength=2)
    wrong, missed = np.round(shown * sizes.sum()).astype(np.intp)
    alarms = wrong - missed
    counts = np.array([[sizes[0] - alarms, alarms], [missed, sizes[1] - missed]])
    return HeldOut(shares[0], risks, Confusion(counts))


def _error_shares(scores: Array, signs: Array) -> Array:
    """For each column: the share of rows that are wrong, and of those that are positive too."""
    return np.array(
        [error_rates(scores, signs), (signs > 0) @ (scores < 0).astype(float) / len(signs)]
    )


def error_of(stages: Stages, basis: Basis, classifier: Classifier) -> float:
    """Of a classifier on any basis of these data."""
    functions = basis.evaluate(stages.data.x_test, classifier.dimension)
    return float(error_rates(classifier.scores(functions)[:, None], stages.test_signs)[0])


def error_on_own_basis(stages: Stages) -> float:
    """Of these settings with the sample's eigenfunctions in place of the true ones."""
    model = replace(stages.model, true_basis=False)
    problem, data = stages.problem_for(model)[1], stages.data

    def measure() -> float:
        choice = None if model.is_set_by_hand else stages.choice_for(model)
        return error_of(stages, problem.path.basis, decide(problem, model, choice).classifier)

    return stages.cache.get(("own error", data.digest, model), measure, is_slow=True)


def bayes(stages: Stages) -> Bayes | None:
    law, data = stages.data.law, stages.data
    if not stages.view.bayes or law is None:
        return None

    def error() -> float:
        return float(error_rates(log_odds(law, data.x_test)[:, None], stages.test_signs)[0])

    def line() -> Array:
        grid = stages.plane.grid(stages.bounds, COARSE_RESOLUTION)
        return Contours(grid, log_odds(law, grid.points(slice(None))).reshape(grid.shape)).at(0.0)

    # A plane of two features is the same for every sample.
    where = (law, None if data.has_planar_law else stages.plane_key, stages.bounds)
    return Bayes(
        stages.cache.get(("bayes line", where), line, is_slow=True),
        stages.cache.get(("bayes error", law), error, is_slow=True),
    )


def _mean_over_test_rows(
    stages: Stages, key: Hashable, count: int, mean: Callable[[Array, Array], Array]
) -> Array:
    """Of something of the first `count` functions and the signs. A few functions are kept
    for next time; many would take tens of megabytes, so they go by in blocks."""
    x, signs, kept = stages.data.x_test, stages.test_signs, BASIS_SIZES[0]
    if count <= kept and len(x) <= MAX_KEPT_ROWS:
        table_key = ("test functions", stages.basis_key, stages.whole.digest)
        table = stages.cache.get(table_key, lambda: stages.basis.evaluate(x, kept), is_slow=True)
        return stages.cache.get(key, lambda: mean(table, signs))

    def by_blocks() -> Array:
        blocks = list(row_blocks(len(x), count))
        means = [mean(stages.basis.evaluate(x[rows], count), signs[rows]) for rows in blocks]
        return np.average(means, axis=0, weights=[len(signs[rows]) for rows in blocks])

    return stages.cache.get(key, by_blocks, is_slow=True)
