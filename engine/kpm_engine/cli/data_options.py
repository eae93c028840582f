"""The flags that say which data to use, and how a file is read."""

import argparse
import os
from pathlib import Path

from msgspec.structs import replace

from kpm_engine.data.columns.roles import Chosen
from kpm_engine.data.columns.targets import TaskName
from kpm_engine.data.formats.opening import open_table, open_test_table
from kpm_engine.data.formats.table import Reading, Role, Table
from kpm_engine.data.sources.data_file import DataFile
from kpm_engine.data.sources.sources import Source, find_source, is_built_in, makes_numbers
from kpm_engine.data.sources.tabular import Tabular
from kpm_engine.runtime.files import naming
from kpm_engine.runtime.messages import InputError

DATA_HELP = "a generator, a bundled set, a benchmark or a file"
SOURCE_FIELDS = ("size", "noise", "balance", "split", "classes", "test_share", "missing", "strays")
READING_FIELDS = Reading.__struct_fields__
ROLE_FLAGS: dict[str, Role] = {"ignore": "ignored", "numeric": "number", "text": "text"}
FILE_FLAGS = (
    *READING_FIELDS,
    *ROLE_FLAGS,
    "label",
    "no_label",
    "task",
    "cut",
    "labels",
    "features",
    "group",
    "no_group",
    "time",
    "no_time",
    "test_file",
    "test_labels",
)
MARKS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "point": "."}


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading a file (each is guessed by default)").add_argument
    add("--sheet", metavar="NAME", help="of a workbook; or a matrix, or a file in an archive")
    add("--encoding", help="such as utf-8 or cp1252")
    add("--separator", type=_mark, metavar="MARK", help="one character, tab or space")
    add("--decimal", type=_mark, metavar="MARK", help="point or comma")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row is names")
    add("--skip", type=int, metavar="N", help="lines above the table")


def add_column_options(parser: argparse.ArgumentParser) -> None:
    add_reading_options(parser)
    add = parser.add_argument_group("a file's columns, by name or by number from 1").add_argument
    add("--label", metavar="COL", help="the column of classes, or of numbers to predict")
    add("--task", choices=["classification", "regression"], help="(by the label's values)")
    add("--cut", type=float, metavar="T", help="make two classes of a number: up to T, and above")
    add("--labels", type=Path, metavar="FILE", help="a separate file of them, one for each row")
    add("--features", nargs="+", metavar="COL", help="use these, and no others")
    add("--ignore", nargs="+", metavar="COL", help="leave these out")
    add("--numeric", nargs="+", metavar="COL", help="use as numbers; words count as missing")
    add("--text", nargs="+", metavar="COL", help="use as categories")
    add("--group", metavar="COL", help="hold out its equal values together (an id that repeats)")
    add("--time", metavar="COL", help="test on later rows than are trained on (sorted dates)")
    for flag, kind in (("--no-group", "an id repeats"), ("--no-time", "they are in order of date")):
        add(flag, action="store_const", const=True, help=f"hold out single rows, even if {kind}")


def add_no_label_option(parser: argparse.ArgumentParser) -> None:
    text = "file: show the spectrum of all its rows, with nothing to predict"
    parser.add_argument("--no-label", action="store_const", const=True, help=text)


def add_data_options(parser: argparse.ArgumentParser, for_one_split: bool = True) -> None:
    add = parser.add_argument_group("data").add_argument
    add("--size", "--n", type=int, metavar="N", help="generator: training points (400)")
    add("--noise", type=float, help="generator: standard deviation of the noise")
    add("--balance", type=float, metavar="P", help="generator: probability of class +1 (0.5)")
    if for_one_split:
        add("--seed", type=int, help="seed of the sample, the held-out rows and the folds (1)")
        add("--split", type=int, metavar="K", help="benchmark: which official split, from 1")
        add("--test-file", type=Path, metavar="FILE", help="file: test on these rows")
        add("--test-labels", type=Path, metavar="FILE", help="a separate file of their labels")
    text = "two classes, or one against the rest; join a group of them by commas"
    add("--classes", nargs="+", metavar="NAME", help=text)
    share = "files 0, bundled sets 0.3" if for_one_split else "0.3"
    add("--test-share", type=float, metavar="P", help=f"rows held out ({share})")
    add("--missing", choices=["impute", "drop"], help="file: rows that lack a value (impute)")
    add("--strays", choices=["replace", "keep"], help="file: cells far from the rest (replace)")
    add(
        "--standardize",
        action=argparse.BooleanOptionalAction,
        help="file or bundled set: scale each feature by its training rows",
    )
    add_column_options(parser)


def is_file(data: str) -> bool:
    """Return whether `data` is a path. A bare word that names no file counts as a data set."""
    is_word = data.replace("-", "").replace("_", "").isalpha() and len(data) < 99
    return not is_built_in(data) and (not is_word or os.path.exists(data))  # noqa: PTH110


def source_from(data: str, arguments: argparse.Namespace) -> Source:
    """Build the source that the flags describe, reading the file if `data` names one."""
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    source = file_from(data, arguments) if is_file(data) else find_source(data)
    for name in (*SOURCE_FIELDS, *(() if isinstance(source, DataFile) else FILE_FLAGS)):
        if name not in given:
            continue
        if not hasattr(source, name) or (name == "balance" and makes_numbers(source)):
            raise InputError(f"--{name.replace('_', '-')} does not apply to {data}.")
        value = tuple((group,) for group in given[name]) if name == "classes" else given[name]
        source = replace(source, **{name: value})
    if "seed" in given and hasattr(source, "seed"):
        source = replace(source, seed=given["seed"])
    if isinstance(source, Tabular) and "standardize" in given:
        source = replace(source, standardize=given["standardize"])
    elif given.get("standardize"):
        raise InputError(f"--standardize does not apply to {data}: it is never rescaled.")
    return source


def reading_from(arguments: argparse.Namespace) -> Reading:
    return Reading(**{name: getattr(arguments, name, None) for name in READING_FIELDS})


def file_from(name: str, arguments: argparse.Namespace) -> DataFile:
    given = {flag: getattr(arguments, flag, None) for flag in (*FILE_FLAGS, "test_share")}
    exclusive = [("no_label", other) for other in ("task", "cut", "test_file", "test_share")]
    exclusive += [("group", "no_group"), ("time", "no_time")]
    for first, second in (("label", "labels"), ("test_file", "test_share"), *exclusive):
        if given[first] and given[second]:
            raise InputError(f"Give --{first} or --{second}, not both.".replace("_", "-"))
    if given["test_labels"] and not given["test_file"]:
        raise InputError("--test-labels needs --test-file.")
    reading, label = reading_from(arguments), given["label"]
    table = open_table(Path(name), reading, given["labels"], [label] if label else [])
    with naming(name):
        task: TaskName | None = "no label" if given["no_label"] else given["task"]
        roles = _roles(table, arguments)
        source = DataFile(
            name=name,
            table=table,
            roles=roles,
            task=task,
            cut=given["cut"],
            time=None if given["time"] is None else table.find(given["time"]),
            by_groups=not given["no_group"],
            by_time=not given["no_time"],
        )
    if (path := given["test_file"]) is None:
        return source
    test = open_test_table(path, table, reading, given["test_labels"])
    return replace(source, test_name=str(path), test_table=test)


def _roles(table: Table, arguments: argparse.Namespace) -> Chosen:
    roles: dict[int, Role] = {}
    if features := getattr(arguments, "features", None):
        roles = dict.fromkeys(range(len(table.columns)), "other")
        roles |= {table.find(name): "feature" for name in features}
    for flag, role in ROLE_FLAGS.items():
        roles |= {table.find(name): role for name in getattr(arguments, flag, None) or ()}
    for role in ("group", "label"):
        if (name := getattr(arguments, role, None)) is not None:
            if roles.get(table.find(name)) == "group":
                raise InputError(f"The column {name!r} cannot be both the label and the groups.")
            roles[table.find(name)] = role
    return tuple(sorted(roles.items()))


def _mark(text: str) -> str:
    return MARKS.get(text, text)
