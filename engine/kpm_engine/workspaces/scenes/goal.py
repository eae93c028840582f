"""A goal that a lesson's step sets, and how far the model on show is from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from kpm_engine.data.sources.sources import Generated, Source
from kpm_engine.data.sources.tabular import Tabular
from kpm_engine.runtime.messages import InputError, require_number, require_one_of
from kpm_engine.workspaces.explore.measures.errors import current_errors, held_out_errors
from kpm_engine.workspaces.explore.snapshot import Snapshot

OTHER_DATA = "The goal is for this step's own data. Undo your change to them."


@dataclass(frozen=True)
class Measure:
    title: str
    read: Callable[[Snapshot], float | None]
    wording: str = "{} = {:.4g}"


def _held_out(key: str, kind: str, snapshot: Snapshot) -> float | None:
    """Read the test or the validated error, if it is in the measure that has that JSON key."""
    found = current_errors(snapshot)
    applies = (snapshot.sample.task.error_key, held_out_errors(snapshot)[1]) == (key, kind)
    return found.error if found and applies else None


# Named as in the JSON of `fit`. The average counts all the functions on show as its dimension.
MEASURES = {
    "test_error": Measure("test error", partial(_held_out, "error", "test"), "{} {:.2%}"),
    "train_error": Measure(
        "training error",
        lambda s: s.confusion.error if s.sample.class_names else None,
        "{} {:.2%}",
    ),
    "validation_error": Measure(
        "validated error", partial(_held_out, "error", "validated"), "{} {:.2%}"
    ),
    "test_rmse": Measure("test RMSE", partial(_held_out, "rmse", "test"), "{} {:.4g}"),
    "validation_rmse": Measure(
        "validated RMSE", partial(_held_out, "rmse", "validated"), "{} {:.4g}"
    ),
    "dimension": Measure("D", lambda s: s.functions_in_use),
    "sigma": Measure("σ", lambda s: s.fit.kernel.width),
    "n_train": Measure("n", lambda s: len(s.sample.x), "{} = {:,}"),
}


class Goal(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    text: str
    below: dict[str, float] = {}
    above: dict[str, float] = {}

    def check(self) -> None:
        if not self.below and not self.above:
            raise InputError("A goal needs a limit, such as goal.below.test_error = 0.12.")
        for name, limit in (*self.below.items(), *self.above.items()):
            require_one_of("A goal's measure", name, list(MEASURES))
            require_number(f"The goal's {name}", limit, 0, 1 if name.endswith("error") else 1e300)

    def check_data(self, source: Source) -> None:
        """Refuse a goal that these data cannot measure, as no student could reach it."""
        has_test_file = getattr(source, "test_table", None) is not None
        is_validated = isinstance(source, Tabular) and not (source.test_share or has_test_file)
        for name in self.below | self.above:
            if is_validated and name.startswith("test"):
                raise InputError(
                    f"The table has no test rows. Use {name.replace('test', 'validation')} in the "
                    "goal, or set scene.explore.source.test_share."
                )
            if name.startswith("validation") and not is_validated:
                raise InputError(f"Only a table with no test rows has a {name}.")

    def assess(self, snapshot: Snapshot, source: Source) -> tuple[bool, str]:
        """Say whether a finished snapshot meets the goal, and word the figures that decide it.

        `source` is the step's own data. Easier data, such as those with less noise, do not count.
        """
        names, shown = [*(self.below | self.above)], snapshot.settings.source
        if "n_train" in names and isinstance(shown, Generated) and isinstance(source, Generated):
            shown = replace(shown, size=source.size)
        if shown != source:
            return False, OTHER_DATA
        values: dict[str, float] = {}
        for name in names:
            if (value := MEASURES[name].read(snapshot)) is None:
                return False, f"This model has no {MEASURES[name].title}."
            values[name] = value
        is_met = all(values[name] < limit for name, limit in self.below.items()) and all(
            values[name] > limit for name, limit in self.above.items()
        )
        words = (MEASURES[n].wording.format(MEASURES[n].title, values[n]) for n in names)
        return is_met, ", ".join(words)
