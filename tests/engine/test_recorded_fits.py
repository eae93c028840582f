"""`fit` gives what is recorded, and the estimator and the window give what `fit` does."""

import json

import numpy as np
import pytest

from kpm_engine import KPMClassifier
from kpm_engine.cli import data_options, fit, options
from kpm_engine.machine.variants.semi_supervised import with_known_labels
from kpm_engine.results.assessment import NO_BETTER
from kpm_engine.workspaces.explore.explorer import Explorer
from kpm_engine.workspaces.explore.measures.errors import report_on
from kpm_engine.workspaces.explore.settings import Settings
from tests.engine.recorded_fits import CASES, RECORD, TABLES, fit_json, fit_table, rounded

RECORDED = json.loads(RECORD.read_text(encoding="utf-8"))
EXPLORER = Explorer()  # shared, so that a stale result from an earlier case would show


def assert_alike(found, expected):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        # Rounding can decide which of two like ridge fits calibrates the probabilities.
        assert found.get("importances") == pytest.approx(expected.get("importances"), abs=0.01)
        keys = [key for key in expected if key != "importances"]
        found, expected = [found[key] for key in keys], [expected[key] for key in keys]
    if isinstance(expected, list):
        for one, other in zip(found, expected, strict=True):
            assert_alike(one, other)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-5)
    else:
        assert found == expected


def settings_of(case):
    parser = options.Parser()
    fit.configure(parser)
    arguments = parser.parse_args(case.split())
    source = data_options.source_from(arguments.data, arguments)
    return Settings(source=source, model=options.model_from(arguments, source, "auto"))


def estimate(settings):
    model = settings.model
    data = with_known_labels(settings.source.load(), model.known_labels)
    names = set(KPMClassifier().get_params()) & set(model.__struct_fields__)
    parameters = {name: getattr(model, name) for name in names}
    parameters["sigma"] = model.sigma or data.sigma
    estimator = KPMClassifier(**parameters, class_weight="balanced" if model.balanced else None)
    hidden = np.full(len(data.x_unlabelled), -1)
    estimator.fit(np.vstack([data.x, data.x_unlabelled]), np.append(data.labels, hidden))
    risk, has_test = estimator.risk_path_, len(data.x_test) > 0
    return {
        "kernel": estimator.kernel_,
        "dimension": np.asarray(estimator.dim_).tolist(),
        "risk": [one.tolist() for one in risk] if isinstance(risk, list) else risk.tolist(),
        "train_error": 1 - estimator.score(data.x, data.labels),
        "test_error": 1 - estimator.score(data.x_test, data.labels_test) if has_test else None,
        "warnings": [warning["code"] for warning in estimator.warnings_],
    }


@pytest.mark.parametrize("case", CASES)
def test_fit_the_window_and_the_estimator_agree_with_the_record(case):
    expected, settings = RECORDED[case], settings_of(case)
    assert_alike(rounded(fit_json(case)), expected)
    assert_alike(rounded(report_on(EXPLORER.compute(settings))), expected)
    if not settings.model.true_basis:  # which the estimator does not offer
        found, codes = estimate(settings), [one["code"] for one in expected["warnings"]]
        codes = [code for code in codes if code != NO_BETTER]  # the estimator has no test rows
        assert_alike(found, {key: expected[key] for key in found} | {"warnings": codes})


@pytest.mark.parametrize("case", TABLES)
def test_the_default_fit_of_a_real_table_is_as_recorded(case, shared_data):
    assert_alike(rounded(fit_table(case, shared_data("tables").parent)), RECORDED[case])
