"""Group the bounds by the question that each answers, and say in words what they promise."""

import re
from dataclasses import dataclass

from kpm_engine.theory.bounds import BOUNDS, Bound

ROWS = {bound.name: row for row, bound in enumerate(BOUNDS)}
SYMBOLS = {  # a pattern that finds a symbol in a statement, and the symbol's meaning
    "S": "S and Ŝ are the sums of the first d true and sample eigenvalues",
    "R": "R is the mean squared distance from a new point to the sample's subspace",
    "T̂": "T̂ is that distance for the sample's own points",
    "T ": "T is that distance for the best subspace",
    "Cₙ": "Cₙ and C are the sample's and the true covariance operators",
    "P": "P̂ and P project on the first d sample and true eigenfunctions",
    "δ": "δ is half the gap after eigenvalue d",
    "G": "G = 2√(d·mean k(Xᵢ, Xᵢ)²/n)",
    r"\de|≤ e": "e = M√(ξ/2n)",
    "ε": "ε = 2M(1 + √(ξ/2))/√n",
    r"I\(": "I measures how slowly the eigenvalues of k² fall",
    "B": "B = √(E k⁴)/δ, with δ half the gap after eigenvalue d",
    "K": "K is any number above 1",
    r"M|ε|\de|≤ e": "M is the largest k(x, x)",
    r"ξ|ε|\de|≤ e": "ξ grows with the confidence",
}


@dataclass(frozen=True)
class Answer:
    """Names one bound among those that answer a question."""

    name: str  # in `BOUNDS`
    title: str
    quantity: str  # in symbols, as it is drawn
    # The bound that observes this quantity, if this one's own statement subtracts S/K from it.
    observed_as: str | None = None

    @property
    def row(self) -> int:
        return ROWS[self.name]

    @property
    def bound(self) -> Bound:
        return BOUNDS[self.row]

    @property
    def theorem(self) -> str:
        return self.name.split()[0]

    @property
    def explanation(self) -> str:
        """Return the statement, followed by the meaning of each symbol in it."""
        statement = self.bound.statement.removeprefix("centred: ")
        meanings = [text for pattern, text in SYMBOLS.items() if re.search(pattern, statement)]
        moved = "" if self.observed_as is None else ", drawn with S/K on the right"
        return f"{statement}{moved}.   {'. '.join(meanings)}."


@dataclass(frozen=True)
class Question:
    text: str
    quantity: str  # in words, as the subject of a sentence
    answers: tuple[Answer, ...]


QUESTIONS = (
    Question(
        "Are the eigenvalues too large?",
        "the excess in the sum of the first d eigenvalues",
        (
            Answer("3.3.2 upper", "Plain", "Ŝ − S"),
            Answer("3.3.4 upper", "Relative", "Ŝ − S", "3.3.2 upper"),
            Answer("3.3.8 upper", "Centred", "Ŝ − S"),
        ),
    ),
    Question(
        "Are the eigenvalues too small?",
        "the shortfall in the sum of the first d eigenvalues",
        (
            Answer("3.3.2 lower", "Plain", "S − Ŝ"),
            Answer("3.3.4 lower", "Relative", "S − Ŝ", "3.3.2 lower"),
            Answer("3.3.8 lower", "Centred", "S − Ŝ"),
        ),
    ),
    Question(
        "Does the subspace generalise?",
        "the extra reconstruction error on new points",
        (Answer("3.4.1", "Plain", "R − T̂"), Answer("3.4.4", "Centred", "R − T̂")),
    ),
    Question(
        "Is the subspace nearly optimal?",
        "the reconstruction error beyond the best subspace's",
        (Answer("3.4.1 excess", "Plain", "R − T"), Answer("3.4.2", "Fast rate", "R − T")),
    ),
    Question(
        "Is the covariance accurate?",
        "the distance between the covariance operators",
        (Answer("4.2.1", "Plain", "‖Cₙ − C‖"),),
    ),
    Question(
        "Is the subspace accurate?",
        "the distance between the subspaces",
        (
            Answer("4.3.2", "Plain", "‖P − P̂‖"),
            Answer("4.3.1", "Given ‖Cₙ − C‖", "‖P − P̂‖"),
        ),
    ),
)
_BY_ROW = {answer.row: (question, answer) for question in QUESTIONS for answer in question.answers}


def question_of(row: int) -> tuple[Question, Answer]:
    """Return the question and the answer for an index into `BOUNDS`, or for the last if beyond."""
    return _BY_ROW[min(row, len(BOUNDS) - 1)]
