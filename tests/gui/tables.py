"""Write small tables, and compare the reports of two fits."""

import json

import numpy as np
import pytest


def write_clouds(path, **classes):
    """Write a round cloud for each class, given as its size and its centre's abscissa."""
    random = np.random.default_rng(0)
    rows = [
        f"{u + centre:.3f},{v:.3f},{name}\n"
        for name, (size, centre) in classes.items()
        for u, v in random.normal(size=(size, 2))
    ]
    path.write_text("u,v,label\n" + "".join(random.permutation(rows)))
    return path


def assert_same_model(shown, expected):
    shown, rounded = (
        json.loads(json.dumps(shown)),
        ("eigenvalues", "risk", "penalty", "importances"),
    )
    assert shown.keys() == expected.keys()
    for key in shown:
        assert shown[key] == (
            pytest.approx(expected[key], abs=1e-6) if key in rounded else expected[key]
        ), key
