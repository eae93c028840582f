"""Draw a sample, compare its spectrum with the true one, and say how reliable that is."""

from kpm_engine.basis.eigenfunctions import Basis, compute_basis
from kpm_engine.runtime.messages import Diagnostic
from kpm_engine.theory.closed_forms import ClosedForm
from kpm_engine.theory.comparison import Comparison
from kpm_engine.theory.populations import Population, Reference
from kpm_engine.theory.settings import COMPUTED, SHOWN
from kpm_engine.theory.truth import Truth


def draw(
    population: Population, true: Basis, n: int, seed: int, centred: bool, number: int = 0
) -> Comparison:
    """Draw n points, and compare their spectrum with the true one. Number 0 is the one on show."""
    points = population.sample(n, (seed, 0, 1 + number))
    return Comparison(compute_basis(true.kernel, points, COMPUTED, centred=centred), true)


def truth_diagnostics(truth: Truth, population: Population) -> tuple[Diagnostic, ...]:
    """Return a warning if the integrals behind the true spectrum are inaccurate."""
    if isinstance(truth.basis, ClosedForm) and truth.basis.is_coarse:
        return (Diagnostic("not-converged", "σ is so small that the errors' integrals are rough."),)
    if truth.name == "true" or isinstance(population, Reference):
        return ()
    message = (
        f"The quadrature has not settled: refining it moved an eigenvalue by {truth.change:.0%}."
    )
    return (Diagnostic("not-converged", message),)


def describe(truth: Truth, comparison: Comparison) -> str:
    """Return the sentence that says how the true spectrum was obtained."""
    text = f"The {truth.name} spectrum is {truth.origin}"
    if truth.name == "true" and truth.change is not None:
        text += (
            f"; refining it moved no eigenvalue by over {max(truth.change, 1e-12):.0e} of itself"
        )
    if comparison.size < SHOWN:
        return f"{text}. Functions after j = {comparison.size} are lost in rounding, and left out."
    return f"{text}."
