"""The claims of the lessons, in the form that `test_claims.py` describes."""

import numpy as np
from msgspec.structs import replace
from sklearn.svm import SVC

from kpm_engine import KPMClassifier
from kpm_engine.data.schemes import FOLDS
from kpm_engine.workspaces.explore.choosing.verdict import judge
from kpm_engine.workspaces.explore.measures.errors import report_on
from kpm_engine.workspaces.explore.measures.held_out import TEST, TEST_CURVES
from kpm_engine.workspaces.explore.measures.validated import VALIDATION
from kpm_engine.workspaces.explore.panels import PANELS
from kpm_engine.workspaces.explore.picture.boundary import picture_agreement
from kpm_engine.workspaces.explore.picture.overlays import BAYES
from kpm_engine.workspaces.explore.picture.resampled import RESAMPLED
from kpm_engine.workspaces.explore.snapshot import DECISION
from kpm_engine.workspaces.explore.tabs.baseline import BASELINE
from kpm_engine.workspaces.explore.tabs.gram import GRAM
from kpm_engine.workspaces.explore.tabs.hinge import margins
from kpm_engine.workspaces.explore.tabs.why_twice import EXPERIMENT
from kpm_engine.workspaces.explore.variants.true_basis import OWN_BASIS_ERROR
from tests.support import fit_model, warning_codes


def error(snapshot):
    return snapshot.get(TEST).error


def fitted(snapshot):
    data = snapshot.data
    return KPMClassifier(sigma=snapshot.model.sigma, dim=snapshot.dimension).fit(
        data.x, data.labels
    )


def functions(snapshot, count, points=None):
    """By plain linear algebra, at the points that make the basis."""
    x = snapshot.data.x if points is None else points
    kernel = np.exp(-((x[:, None] - x) ** 2).sum(axis=2) / (2 * snapshot.model.sigma**2))
    return np.linalg.eigh(kernel)[1][:, ::-1][:, :count].T


def similarity(one, pairs, before, narrow, wide):
    def means(snapshot):
        gram = snapshot.get(GRAM)
        labels = snapshot.sample.labels[gram.rows]
        return [gram.values[(labels[:, None] == labels) == same].mean() for same in (True, False)]

    values = narrow.get(GRAM).values
    yield [
        ("is 1 where they coincide", np.allclose(one.get(GRAM).values.diagonal(), 1)),
        ("fades to 0", one.get(GRAM).values.min() < 1e-9),
    ]
    yield ["average {:.2f}, and two of different classes only {:.2f}".format(*means(pairs))]
    yield [f"It is {before.model.sigma:g} now"]
    yield [
        (
            f"sigma = {narrow.model.sigma:g}",
            np.isclose(10 * narrow.model.sigma, before.model.sigma),
        ),
        ("itself and about one other", round((values > 0.1).sum(axis=1).mean()) == 2),
        ("Almost only a diagonal", (values > 0.1).mean() < 0.02),
    ]
    yield [
        f"sigma = {wide.model.sigma:g}",
        f"no value is below {int(100 * wide.get(GRAM).values.min()) / 100}",
        "average {:.2f} and the others {:.2f}".format(*means(wide)),
    ]


def feature_space(line, layers, before, flat, curve):
    yield [
        ("calls every point orange", (line.fit.predicted == 1).all()),
        f"gets {error(line):.0%} of new",
    ]
    yield [f"D = {layers.dimension} layers it is only {layers.get(GRAM).difference:.0%} off"]
    yield [f"D = {before.dimension} coordinates"]
    yield [
        ("first two eigenfunctions", (flat.plane_name, flat.dimension) == ("kernel", 2)),
        ("a straight line parts them", picture_agreement(flat) == 1),
        ("All of them", not flat.mistakes.any()),
    ]
    yield [
        ("fewer than 1%", error(curve) < 0.01),
        ("does most of the work", curve.get(TEST_CURVES).losses[0] < 0.02),
    ]


def hinge(first, before, charged, free, noisy):
    def count(mask):
        return np.count_nonzero(mask)

    data = first.sample
    own = (2 * data.labels - 1) * fitted(first).decision_function(data.x)
    wrong, costly = count(own < 0), count(own < 1 - 1e-6)
    yield [f"the {wrong} ringed mistakes", ("is 1 or −1", first.show.margins)]
    yield [("falls short of 1", np.isclose((1 - own).clip(0, 2).mean(), before.risk[2]))]
    yield [
        f"{costly} points have a loss: the {wrong} mistakes, and {costly - wrong} more",
        ("More than 20", count(margins(charged) < 1 - 1e-6) > before.mistakes.sum() == 20),
    ]
    yield [
        (f"D = {free.dimension} every margin is at least 1", margins(free).min() > 1 - 1e-6),
        f"only the {count(margins(free) < 1 + 1e-6)} that lie on them",
    ]
    yield [
        f"a loss of {1 - margins(noisy).min():.1f}",
        ("clip each loss at 2", np.isclose((1 - margins(noisy)).clip(0, 2).mean(), noisy.risk[9])),
    ]


def noise(stiff, straight, before, doubled, charged):
    def slope_of(snapshot):
        return snapshot.fit.choices[0].stretch.slope

    def implied(snapshot):
        return np.sqrt(slope_of(snapshot) * len(snapshot.sample.x))

    stretch, ratio = straight.fit.choices[0].stretch, slope_of(doubled) / slope_of(before)
    yield [(f"D = {stiff.dimension} it is too stiff", stiff.get(TEST).error > 0.4)]
    yield [
        f"from D = {stretch.low} to {stretch.high}",
        f"as {implied(straight):.3f}, and the truth is {straight.sample.function.noise}",
    ]
    yield [f"now {slope_of(before):.4f}"]
    yield [
        f"grown {ratio:.1f} times",
        f"as {implied(doubled):.2f}, where the truth is {doubled.sample.function.noise}",
        ("It grows about four times", round(ratio) == 4),
    ]
    totals = charged.risk + 2 * slope_of(charged) * np.arange(len(charged.risk))
    yield [f"at D = {totals.argmin() + 1}", f"is then {charged.get(TEST).error:.3f}"]


def real_table(opened, perfect, validated, honest, columns):
    data, by_hand = opened.sample, validated.get(VALIDATION)
    found = honest.get(VALIDATION).assessment
    listed = PANELS["rows"].plot(opened)
    first = [dict(zip(listed.header, row, strict=True)) for row in list(listed.records())[:10]]
    wrong = [row["probability"] for row in first if row["class"] != row["prediction"]]
    counts, shares = found.confusion.counts, report_on(columns)["importances"]
    yield [
        "these {} rows is a breast tumour, with {} measurements".format(*data.x.shape),
        f"“{data.class_names[1]}” is wrong on {np.mean(data.labels == 0):.0%}",
        ("most confident mistakes first", len(wrong) > 5 and wrong == sorted(wrong, reverse=True)),
    ]
    yield [(f"D = {perfect.dimension} set by hand", not perfect.mistakes.any())]
    yield [
        (f"into {FOLDS} parts", by_hand.how == f"{FOLDS} folds"),
        f"gives {by_hand.assessment.error:.1%}",
        ("About one in twenty", round(1 / by_hand.assessment.error) == 20),
    ]
    yield [
        f"validated error is {found.error:.1%}",
        "from {:.1%} to {:.1%}".format(*found.interval),
        f"misses {counts[0, 1]} of the {counts[0].sum()} {data.class_names[0]}",
    ]
    yield [f"most on the column “{max(shares, key=shares.get)}”"]


def regulariser(task, small, right, large, others, own):
    yield [("two classes", len(task.data.class_names) == 2)]
    yield [f"With D = {small.dimension} the", f"gets {small.mistakes.mean():.0%} of its own"]
    yield [
        ("Ten functions", right.dimension == 10),
        ("pass over the stray points", right.mistakes.any()),
        f"new points is {error(right):.1%}",
        f"there is, gets {right.get(BAYES).test_error:.1%}",
    ]
    yield [
        f"With {large.dimension} functions",
        ("no training mistake is left", not large.mistakes.any()),
        (f"risen to {error(large):.0%}", error(large) > error(right)),
    ]
    yield [
        (f"fresh sample of {others.size} points", len(others.get(RESAMPLED)) == 20),
        f"at D = {others.dimension}",
    ]
    yield [f"With D = {own.dimension} and this width, the test error is {error(own):.0%}"]


def eigenfunctions(one, three, four, rest):
    first, *slopes, fourth = functions(one, 4)
    x, errors = one.data.x, rest.get(TEST_CURVES).losses

    def is_a_slope(values):
        plane = x @ np.linalg.lstsq(x, values, rcond=None)[0]
        return np.mean(np.sign(plane) == np.sign(values)) > 0.9

    yield [
        ("The first is one bump", len(set(np.sign(first))) == 1),
        ("gives it no weight", one.enlarged.weight == 0),
    ]
    yield [
        ("each change sign once", all(map(is_a_slope, slopes))),
        ("still above a third", error(three) > 1 / 3),
    ]
    yield [
        ("four lobes", abs(np.mean(np.sign(fourth * x[:, 0] * x[:, 1]))) > 0.75),
        f"takes {four.enlarged.share:.0%} of the squared",
        f"falls to {error(four):.0%}",
    ]
    yield [
        ("eigenvalues are smaller", (np.diff(rest.eigenvalues) < 0).all()),
        (f"no D up to {len(errors)} gains even half a point", errors[3] - errors.min() < 0.005),
    ]


def true_functions(small, large, moons):
    few, many = small.figures.matches[:6], large.figures.matches[:6]
    pictures = large.pictures
    misses, is_tail = (pictures.empirical[3] - pictures.true[3]) ** 2, abs(pictures.stage.x) > 2
    yield [
        ("true eigenfunctions are known", "closed form" in small.summary),
        (f"From {small.settings.n} points the first is already close", few[0] > 0.99),
        ("each later one is worse", (np.diff(few) < 0).all()),
    ]
    yield [
        (f"With {large.settings.n:,} points every match here is above 99%", (many > 0.99).all()),
        ("mostly in the tails", misses[is_tail].sum() > misses[~is_tail].sum()),
    ]
    yield [
        ("built on the true eigenfunctions", moons.settings.model.true_basis),
        (
            "within half a point",
            abs(error(moons) - moons.get(OWN_BASIS_ERROR)) < 0.005,
        ),
    ]


def mixing(wide, narrow, plane):
    def ratios(snapshot):
        return snapshot.figures.true[1:6] / snapshot.figures.true[:5]

    def matches(snapshot):
        return abs(np.diag(snapshot.figures.cosines)[:3])

    pair = plane.figures.cosines[1:3, 1:3]
    yield [
        ("about a sixth of the one before", np.allclose(ratios(wide), 1 / 6, atol=0.01)),
        ("first three empirical functions then each match", (matches(wide) > 0.98).all()),
    ]
    yield [
        ("over four fifths", (ratios(narrow) > 0.8).all()),
        ("The same sample", np.array_equal(wide.figures.points, narrow.figures.points)),
        ("three matches its true function by even 90%", (matches(narrow) < 0.9).all()),
    ]
    yield [
        ("the second and the third", np.isclose(*plane.figures.true[1:3])),
        ("finds their span", np.linalg.svd(pair, compute_uv=False).min() > 0.98),
        ("picks its own directions", abs(pair).max() < 0.95),
    ]


def slope(guess, measure, charge, _, twice, roughly, reveal):
    risk, stretch = guess.risk, charge.fit.choices[0].stretch
    errors, along = reveal.get(TEST_CURVES).losses, np.arange(9, 45)
    yield [
        ("it reaches zero", risk[-1] < 1e-6),
        ("steeply up to D = 9", risk[0] - risk[8] > 0.75 and risk[8] - risk[9] < 0.05),
        ("almost a straight line", np.corrcoef(along, risk[along - 1])[0, 1] < -0.97),
    ]
    yield [
        f"gains {stretch.slope:.2g}",
        ("D runs away", measure.fit.choices[0].penalty < stretch.slope and measure.dimension > 30),
        (f"from D = {stretch.low} to {stretch.high}", measure.get(DECISION).stretch == stretch),
    ]
    yield [
        ("twice the slope", np.isclose(charge.fit.choices[0].penalty, 2 * stretch.slope)),
        f"lowest at D = {np.argmin(risk + 2 * stretch.slope * np.arange(len(risk))) + 1}",
    ]
    yield []
    gain, loss = twice.get(EXPERIMENT).mean(axis=0)
    yield [
        ("grow together", np.corrcoef(gain[9:], loss[9:])[0, 1] > 0.95),
        ("It is of about the same size", 2 / 3 < loss[39] / gain[39] < 3 / 2),
    ]
    price = roughly.get(DECISION).penalty * np.arange(1, len(gain) + 1)
    yield [
        ("The loss is the smaller part", loss[9:].sum() < gain[9:].sum()),
        ("only about half the gain", 0.35 < loss[9:20].sum() / gain[9:20].sum() < 0.65),
        ("charges too much", (gain + loss < price)[9:].all()),
    ]
    yield [
        f"on {len(reveal.data.x_test):,} new points",
        f"errs on {error(reveal):.1%}, against {errors.min():.1%}",
        f"{errors[-1]:.0%} for the largest",
    ]


def failure(short, longer, clean, average):
    assert judge(short).remedies[0].text.startswith("Raise the largest D")  # the task's button
    yield [
        (f"ends, at D = {len(short.risk)}", longer.risk[-1] < short.risk[-1]),
        f"stops at D = {short.dimension};",
        ("turns amber", judge(short).is_doubted),
    ]
    yield [
        f"up to D = {len(longer.risk)}",
        (f"now picks {longer.dimension}", not judge(longer).is_doubted),
        f"from {error(short):.0%} to {error(longer):.1%}",
    ]
    further, free = (
        fit_model(clean.sample, replace(clean.settings.model, max_dim=largest))
        for largest in (100, None)
    )
    yield [
        ("the risk reaches zero", clean.risk[9] < 1e-9 and judge(clean).is_doubted),
        ("A longer curve does not help", further.choices[0].dimension == clean.dimension),
        f"stops at D = {clean.dimension}, with a test error of {error(clean):.0%}",
        ("without one, the program would let validation choose", "no-slope" in warning_codes(free)),
    ]
    yield [
        ("The automatic average", average.fit.method == "average"),
        ("below 1%", error(average) < 0.01),
    ]


def svm(taxed, tuned, costs, rings, wide):
    data, rival = tuned.data, tuned.get(BASELINE).score
    peer = SVC(C=rival.machine.cost, gamma=1 / (2 * tuned.model.sigma**2)).fit(data.x, data.labels)
    agreement = np.mean(peer.predict(data.x_test) == fitted(tuned).predict(data.x_test))
    yield [f"wrong on {taxed.get(BASELINE).score.test_loss:.0%}"]
    yield [
        ("Cross-validation sets C", rival.machine.cost == tuned.get(BASELINE).validated_cost),
        (f"the slope heuristic sets D = {tuned.dimension}", not warning_codes(tuned.fit)),
        ("agree on more than 95%", agreement > 0.95),
        f"SVM gets {rival.test_loss:.1%} wrong and the KPM {error(tuned):.1%}",
    ]
    yield [
        f"took {len(costs.get(BASELINE).curve) * FOLDS} fits",
        f"is {costs.fit.predictor.classifiers[0].coefficients.size} numbers",
        ("on ten functions", costs.dimension == 10),
    ]
    values = (2 * data.labels - 1) * peer.decision_function(data.x)
    few, many = (
        np.count_nonzero(one.get(BASELINE).score.machine.coefficients) for one in (rings, wide)
    )
    yield [
        ("on the margin or on its wrong side", (values[peer.support_] < 1.01).all()),
        (f"are {few} of the {len(data.x)}", few == len(peer.support_)),
    ]
    yield [
        f"At C = {wide.get(BASELINE).score.machine.cost:g}",
        f"{many} of the {len(data.x)} points",
        ("It grows", many > 3 * few),
    ]


def unlabelled(alone, helped, touching):
    def share_on_one_moon(snapshot):
        everything = snapshot.settings.source.load()
        mass = functions(snapshot, 1, everything.x)[0] ** 2
        return max(mass[everything.labels == label].sum() for label in (0, 1))

    yield [
        (f"eight of these {alone.labels_available:,} points", len(alone.data.x) == 8),
        f"errs on {error(alone):.0%}",
    ]
    yield [
        ("the first lives on one moon", share_on_one_moon(helped) > 0.999),
        (f"falls to {error(helped):.0%}", error(helped) < error(alone) / 3),
    ]
    yield [
        ("run from one into the other", share_on_one_moon(touching) < 0.999),
        f"now err on {error(touching):.0%}",
    ]


def stability(one, many, stiff):
    moves = [snapshot.effect.largest_move for snapshot in (one, many, stiff)]
    sizes = [len(snapshot.effect.inputs) for snapshot in (one, many, stiff)]
    yield [f"One example of {sizes[0]}", f"by up to {moves[0]:.2g}"]
    yield [
        f"Among {sizes[1]} examples",
        f"at most {moves[1]:.2g}",
        ("Ten times the examples gave about a tenth", 8 < moves[0] / moves[1] < 12),
        ("at that same rate", np.isclose(one.guarantees.beta, 10 * many.guarantees.beta)),
    ]
    yield [
        f"Back at {sizes[2]} examples",
        ("ten times the penalty", np.isclose(stiff.penalty, 10 * one.penalty)),
        f"cuts the move to {moves[2]:.2g}",
    ]
