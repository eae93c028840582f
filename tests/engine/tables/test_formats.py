import csv
import gzip
import io
import json
import struct
import sys
import zipfile
import zlib

import numpy as np
import pytest
from openpyxl import Workbook
from scipy.io import savemat
from scipy.sparse import csc_matrix

from kpm_engine.data.formats import limits
from kpm_engine.data.formats.reading import read_table
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import Cancelled, Watcher, watching
from tests.support import load_file

X = np.random.default_rng(0).normal(size=(12, 3)).round(3) * (np.arange(36).reshape(12, 3) % 5 > 0)
Y = np.arange(12) % 2
ROWS = [[*row, label] for row, label in zip(X.tolist(), Y.tolist(), strict=True)]
ARFF = "% made up\n@RELATION t\n@attribute 'a b' real\n@attribute c numeric\n@attribute d real\n"


def joined(separator):
    return "".join(separator.join(map(str, row)) + "\n" for row in ROWS)


def sparse(entry, first):
    return [[entry.format(k, v) for k, v in enumerate(row[:3], first) if v] for row in ROWS]


def workbook(path):
    book = Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("measured")
    for row in [["A title"], [], [None, "a", "b", "c", "kind"], *([None, *row] for row in ROWS)]:
        sheet.append(row)
    book.save(path)


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        for name in ("README.txt", "__MACOSX/._train.csv", "set/test.csv"):
            archive.writestr(name, "1,2\n" * 99)
        archive.writestr("set/train.csv", joined(","))


def with_labels(path):
    np.savetxt(path, X)
    np.savetxt(path.with_name("set_labels.asc"), Y)


WRITERS = {
    "t.csv": lambda path: path.write_text(joined(",")),
    "t.xlsx": workbook,
    "t.arff": lambda path: path.write_text(f"{ARFF}@attribute k {{0, 1}}\n@data\n{joined(', ')}"),
    "sparse.arff": lambda path: path.write_text(
        f"{ARFF}@attribute k {{0, 1}}\n@data\n"
        + "".join(
            "{" + ", ".join(r + ["3 1"] * y) + "}\n"
            for r, y in zip(sparse("{} {}", 0), Y, strict=True)
        )
    ),
    "keel.dat": lambda path: path.write_text(
        f"{ARFF}@attribute k integer[0,1]\n@inputs a, c, d\n@outputs k\n@data\n{joined(',')}"
    ),
    "t.tab": lambda path: path.write_text("a\tb\tc\tk\nc\tc\tc\td\n\t\t\tclass\n" + joined("\t")),
    "libsvm": lambda path: path.write_text(
        "".join(f"{y} {' '.join(r)} # note\n" for r, y in zip(sparse("{}:{}", 1), Y, strict=True))
    ),
    "t.mat": lambda path: savemat(path, {"X": X, "y": Y}),
    "columns.mat": lambda path: savemat(path, {"set": {"x": X.T, "t": Y}}, do_compression=True),
    "sparse.mat": lambda path: savemat(
        path, {"fea": csc_matrix(X), "gnd": Y.astype(str).astype(object)}
    ),
    "old.mat": lambda path: savemat(path, {"all": np.array(ROWS)}, format="4"),
    "t.npz": lambda path: np.savez_compressed(
        path, X_test=X[:5], y_test=Y[:5], X_train=X, y_train=Y
    ),
    "t.npy": lambda path: np.save(path, np.array(ROWS)),
    "images.npz": lambda path: np.savez(path, x_train=X[..., None], year=Y[::-1], y_train=Y),
    "one-hot.mat": lambda path: savemat(path, {"x": X.T, "t": np.eye(2)[Y].T}),
    "flags.tab": lambda path: path.write_text("C#a\tC#b\tC#c\tcD#k\n" + joined("\t")),
    "weights.arff": lambda path: path.write_text(
        f"{ARFF}@attribute k {{0, 1}}\n@data\n" + joined(",").replace("\n", ",{2} % odd\n")
    ),
    "set_data.asc": with_labels,
    "sparse weights.arff": lambda path: path.write_text(
        f"{ARFF}@attribute k {{0, 1}}\n@data\n"
        + "".join(
            "{" + ", ".join(r + ["3 1"] * y) + "}, {0.5} % odd\n"
            for r, y in zip(sparse("{} {}", 0), Y, strict=True)
        )
    ),
    "t.csv.gz": lambda path: path.write_bytes(gzip.compress(joined(";").encode())),
    "t.zip": zipped,
    "t.json": lambda path: path.write_text(
        json.dumps(
            {
                "notes": "x",
                "rows": [{"in": {"a": a, "b": b}, "c": c, "y": y} for a, b, c, y in ROWS],
            }
        )
    ),
    "t.jsonl": lambda path: path.write_text(
        "".join(json.dumps(dict(zip("abcy", row, strict=True))) + "\n\n" for row in ROWS)
    ),
}


@pytest.fixture(params=WRITERS)
def saved(request, tmp_path):
    WRITERS[request.param](tmp_path / request.param)
    return tmp_path / request.param


def test_every_format_gives_the_same_points(saved):
    data = load_file(saved)
    assert (data.x.tolist(), data.labels.tolist()) == (X.tolist(), Y.tolist())


def test_mangled_files_give_finite_numbers_or_a_message(saved):
    random, whole, outcomes = np.random.default_rng(0), saved.read_bytes(), set()
    for round_ in range(60):
        raw = bytearray(whole[: random.integers(len(whole))] if round_ % 5 == 0 else whole)
        for place in random.integers(max(len(raw), 1), size=2 * bool(raw)):
            raw[place] = random.choice(list(b",;\t\n\"'\x00\x07\xff1e.-: {"))
        saved.write_bytes(raw)
        try:
            outcomes.add(bool(np.isfinite(load_file(saved).x).all()))
        except InputError:
            outcomes.add("message")
    assert outcomes - {True} == {"message"}


def test_reading_can_be_cancelled(saved):
    class Impatient(Watcher):
        def should_stop(self):
            return True

    with watching(Impatient()), pytest.raises(Cancelled):
        load_file(saved)


def test_pickles_are_never_loaded(tmp_path):
    np.savez(tmp_path / "t.npz", X=X, y=Y.astype(object))
    with pytest.raises(InputError, match="Python objects"):
        read_table(tmp_path / "t.npz")


def test_sizes_are_refused_as_stated_before_anything_is_unpacked(tmp_path, monkeypatch):
    header, archive = io.BytesIO(), io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("X.npy", header.getvalue())
    matrix = zlib.compress(struct.pack("<II", 14, 2 * 10**9))
    mat = b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(matrix))
    for contents, words in (
        (archive.getvalue(), "larger than the file"),
        (mat + matrix, "unpacks to 2,000 MB"),
        (b"1 1:1 2000000000:1\n0 1:2\n", "columns or more"),
    ):
        with pytest.raises(InputError, match=words):
            read_table(contents)
    np.savez_compressed(tmp_path / "t.npz", X=np.zeros((1_000, 100)))
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="unpacks to"):
        read_table(tmp_path / "t.npz")


def test_ordinary_files_read_as_expected_and_fit(ordinary_files, command):
    with (ordinary_files / "EXPECTED.tsv").open(encoding="utf-8") as file:
        records = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    fits = {}
    for record in records:
        name, read = record["file"], command("inspect", ordinary_files / record["file"])
        first = next(feature for feature in read["features"] if feature["mean"] is not None)
        assert {
            "data_rows": str(read["rows"]),
            "rows_with_missing": str(read["rows_with_missing"]),
            "label_column": read["label"],
            "class_counts": ",".join(f"{k}:{count}" for k, count in read["classes"].items()),
            "feature_columns": str(len(read["features"])),
        }.items() <= record.items()
        total = first["mean"] * (read["rows"] - first["missing"])
        assert total == pytest.approx(float(record["sum_first_feature"]), abs=1e-4), name
        fits[name] = command("fit", ordinary_files / name, "--dim", 4)
        assert fits[name]["n_train"] == read["rows"]
    assert fits["Raisin_Dataset.csv"]["risk"] == pytest.approx(fits["Raisin_Dataset.xlsx"]["risk"])


def test_a_declared_class_is_no_gap():
    table = read_table(b"@attribute a real\n@attribute class {NA,EU}\n@data\n1,NA\n2,EU\n3,?\n")
    assert table.texts(1, slice(None)) == ["NA", "EU", ""]


def test_a_library_that_cannot_load_is_not_blamed_on_the_file(shared_data, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(InputError, match="library that reads this format cannot be loaded"):
        load_file(shared_data("cases/small.xls"))
