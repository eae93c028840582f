"""Compute the thesis's methods on heart's first split with scipy and scikit-learn alone."""

from functools import cached_property

import numpy as np
from scipy.io import loadmat
from scipy.optimize import linprog
from sklearn import config_context
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

DIMENSIONS = np.arange(1, 33)
COSTS = 3.162 * np.geomspace(0.01, 100, 101)
PENALTIES = np.linspace(0, 0.5, 5_001)


class HeartSplit:
    def __init__(self, benchmarks_file):
        x, y, train, test = (
            loadmat(benchmarks_file, variable_names=["heart"], simplify_cells=True)["heart"][key]
            for key in ("x", "t", "train", "test")
        )
        self.gram, self.y = rbf_kernel(x, gamma=1 / 120), y.astype(float)
        self.train, self.test = train[0] - 1, test[0] - 1
        self.folds = [
            (self.train[~np.isin(self.train, held)], held) for held in np.split(self.train, 5)
        ]

    def kpm_error(self, dimension):
        return self._whole["mistakes"][dimension - 1] / len(self.test)

    def svm_error(self, cost):
        return self._svm_mistakes(self.train, self.test, cost) / len(self.test)

    def validated_cost(self):
        mistakes = [sum(self._svm_mistakes(*fold, cost) for fold in self.folds) for cost in COSTS]
        return COSTS[np.argmin(mistakes)]

    def validated_dimension(self, rule):
        if rule == "holdout":
            return DIMENSIONS[self._path(*np.split(self.train, 2))["mistakes"].argmin()]
        if rule == "cv-dim":
            return DIMENSIONS[sum(path["mistakes"] for path in self._fold_paths).argmin()]
        risk, power = {"cv-penalty": ("clipped", 1), "cv-squared": ("hinge", 2)}[rule]

        def choices(path):
            return (path[risk] + np.outer(PENALTIES, DIMENSIONS**power)).argmin(axis=1)

        mistakes = sum(path["mistakes"][choices(path)] for path in self._fold_paths)
        return DIMENSIONS[choices(self._whole)[mistakes.argmin()]]

    @cached_property
    def _whole(self):
        return self._path(self.train, self.test)

    @cached_property
    def _fold_paths(self):
        return [self._path(*fold) for fold in self.folds]

    def _path(self, train, test):
        """Return the training risks and the mistakes on `test`, for each dimension."""
        values, vectors = np.linalg.eigh(self.gram[np.ix_(train, train)])
        functions = self.gram[:, train] @ (vectors / values)[:, ::-1][:, : len(DIMENSIONS)]
        signed = self.y[:, None] * np.column_stack([np.ones(len(self.y)), functions])
        margins = []
        for columns in DIMENSIONS + 1:
            rows = signed[train, :columns].T
            dual = linprog(
                -np.ones(len(train)),
                A_eq=rows,
                b_eq=np.zeros(columns),
                bounds=(0, 1),
                options={"presolve": False},
            )
            margins.append(signed[:, :columns] @ -dual.eqlin.marginals)
        margins = np.array(margins)
        return {
            "hinge": np.maximum(1 - margins[:, train], 0).mean(axis=1),
            "clipped": (1 - margins[:, train].clip(-1, 1)).mean(axis=1),
            "mistakes": (margins[:, test] < 0).sum(axis=1),
        }

    def _svm_mistakes(self, train, test, cost):
        columns = self.gram[:, train]
        with config_context(assume_finite=True, skip_parameter_validation=True):
            svm = SVC(C=cost, kernel="precomputed").fit(columns[train], self.y[train])
        scores = columns[test][:, svm.support_] @ svm.dual_coef_[0] + svm.intercept_
        return np.count_nonzero(scores * self.y[test] < 0)
