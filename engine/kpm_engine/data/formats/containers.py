"""Choose among named parts, such as sheets, arrays or files: the table, and its labels.

Every format that can hold several parts comes here, and so does a file beside others in a folder.
"""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from msgspec.structs import replace

from kpm_engine.data.formats.spelling import words_of
from kpm_engine.data.formats.table import Table
from kpm_engine.runtime.messages import Diagnostic, InputError, quoted_list

FEATURES = frozenset(("x", "data", "feature", "features", "input", "inputs"))
LABELS = frozenset(("y", "t", "gnd", "class", "classes", "label", "labels", "target", "targets"))
TRAINING, UNSPLIT, VALIDATION, TEST = range(4)
SPLITS = {
    **dict.fromkeys(("train", "training", "tr"), TRAINING),
    **dict.fromkeys(("val", "valid", "validation", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing", "te", "holdout"), TEST),
}
_ROLE = "|".join(FEATURES | LABELS)
_GLUED = re.compile(f"({_ROLE})?({'|'.join(SPLITS)}|class)({_ROLE}|set)?")  # as in xtrain


def ranked(tables: Sequence[str], names: Collection[str] = ()) -> list[str]:
    """Put the likeliest table first, given all the parts' names. Equals keep their order."""

    def rank(name: str) -> tuple[float, ...]:
        labels = labels_for(name, names or tables) if is_features(name) else []
        unshared = len({*_words(name)} - {*_words(labels[0])}) if labels else math.inf
        return is_labels(name), max(split_of(name), UNSPLIT), unshared, split_of(name)

    return sorted(tables, key=rank)


def choose(tables: Sequence[str], chosen: str | None) -> str:
    if chosen is not None and chosen not in tables:
        others = f", only {quoted_list([*tables])}" if any(tables) else ""
        raise InputError(f"There is no table {chosen!r} in it{others}.")
    return chosen or tables[0]


def labels_for(table: str, names: Iterable[str]) -> list[str]:
    """List the parts that are named as that table's labels, best first: y_test for X_test.

    Such a name has a word for labels, and otherwise only words of the table's name.
    """
    # Beside any table but the inputs, a part called "output" more likely holds results.
    labels = LABELS | {word.replace("input", "output") for word in _words(table) if "input" in word}
    own, split = {*_words(table), *labels, "true"}, max(split_of(table), UNSPLIT)
    found = (n for n in names if n != table and labels & {*_words(n)} and own >= {*_words(n)})
    fitting = (name for name in found if max(split_of(name), UNSPLIT) == split)
    return sorted(fitting, key=lambda name: -len(_words(name)))


def with_parts(
    table: Table, tables: Sequence[str], unread: Sequence[str], chosen: str | None, code: str
) -> Table:
    """Record which of the `tables` was read, and name the parts that were not.

    A user who chose the table is told only of labels that do not fit it.
    """
    name = choose(tables, chosen)
    unread = labels_for(name, unread) if chosen else unread
    return replace(
        table,
        reading=replace(table.reading, sheet=name or None),
        sheets=tuple(tables),
        diagnostics=(*name_unread(name, unread, code), *table.diagnostics),
    )


def name_unread(name: str, unread: Sequence[str], code: str) -> list[Diagnostic]:
    start = f"The table is {name!r}. " if name else ""
    return [Diagnostic(code, f"{start}Not read: {quoted_list([*unread])}.")] if unread else []


def split_of(name: str) -> int:
    """Say which rows a part is named for. In a path, the last such word counts."""
    return next((SPLITS[word] for word in reversed(_words(name)) if word in SPLITS), UNSPLIT)


def is_features(name: str) -> bool:
    return bool(FEATURES.intersection(_words(name.rpartition("/")[2])))


def is_labels(name: str) -> bool:
    words = {*_words(name.rpartition("/")[2])} - {*SPLITS, "true"}
    return bool(words) and words <= LABELS


@lru_cache(maxsize=100_000)
def _words(name: str) -> tuple[str, ...]:
    """Split a name into words and numbers, leaving out a file's ending."""
    name = re.sub(r"\.(?!train|test|labels?)[a-z]{3,7}(\.(gz|bz2|xz))?$", "", name)
    words = (m.groups() if (m := _GLUED.fullmatch(word)) else [word] for word in words_of(name))
    return (*(word for glued in words for word in glued if word), *re.findall(r"\d+", name))
