"""The estimator's `risk_path_`, kept without the basis and the solvers that it came from."""

from kpm_engine.machine.kpm import build_basis, problems_of
from kpm_engine.machine.model import Fit, risk_through
from kpm_engine.runtime.arrays import Array
from kpm_engine.runtime.cache import Cache


class RiskPaths:
    """A vote solves no risk curve, and solving one can take longer than the fit did. In that case
    this keeps the training rows instead, until the curves are first asked for."""

    def __init__(self, result: Fit) -> None:
        self._dimensions = [choice.dimension for choice in result.choices]
        is_solved = result.sample.is_regression or all(len(one.risk) for one in result.choices)
        self._risks = result.risks() if is_solved else []
        self._unsolved = None if is_solved else (result.sample, result.spec)

    def get(self) -> list[Array]:
        if self._unsolved is not None:
            (sample, spec), memo = self._unsolved, Cache()
            problems = problems_of(sample, build_basis(sample, spec, memo), spec.loss, memo)
            pairs = zip(problems, self._dimensions, strict=True)
            self._risks = [risk_through(problem, spec, dimension) for problem, dimension in pairs]
            self._unsolved = None
        return self._risks
