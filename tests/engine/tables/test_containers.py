"""Files that hold several parts, or nest their cells, as the usual programs write them."""

import json
import re
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import rdata
from rdata.conversion import convert_python_to_r_data
from scipy.io import savemat

from tests.support import load_file, warning_codes

RANDOM = np.random.default_rng(0)
X = np.c_[RANDOM.permutation(12), RANDOM.normal(size=(12, 2)).round(3)]
Y = RANDOM.permutation(12) % 2
FEATURES = pd.DataFrame(X, columns=["a", "b", "c"])
FRAME = FEATURES.assign(kind=np.array(["no", "yes"])[Y])
NAMED_ROWS = FRAME.set_axis([f"p{k}" for k in range(12)])
RECORDS = FRAME.to_dict("records")
LARGER = pd.concat([FRAME, FRAME[::-1]], ignore_index=True)


def to_json(path, parts):
    def plain(part):
        return part.to_dict("records") if isinstance(part, pd.DataFrame) else part.tolist()

    path.write_text(json.dumps(parts, default=plain, indent=1))


def to_zip(path, parts):
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            is_named = isinstance(part, pd.DataFrame)
            archive.writestr(f"{name}.csv", pd.DataFrame(part).to_csv(index=False, header=is_named))


def to_workbook(path, parts):
    with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as book:
        for name, part in parts.items():
            is_named = isinstance(part, pd.DataFrame)
            pd.DataFrame(part).to_excel(book, sheet_name=name, index=False, header=is_named)


def to_r(path, parts):
    texts = {"kind": object}
    rdata.write_rda(path, {k: v.astype(texts) if "kind" in dir(v) else v for k, v in parts.items()})


def to_npz(path, parts):
    with path.open("wb") as file:
        np.savez(file, **parts)


def to_mat(path, parts):
    savemat(path, parts, appendmat=False)


def assert_points(data):
    assert (data.x.tolist(), data.labels.tolist()) == (X.tolist(), Y.tolist())


@pytest.mark.parametrize("write", [to_json, to_zip, to_workbook, to_r, to_npz, to_mat])
@pytest.mark.parametrize(
    ("x", "y"), [("X_{}", "y_{}"), ("{}Data", "{}Labels"), ("x{}", "y{}"), ("{}", "{}_labels")]
)
def test_labels_are_joined_and_the_test_set_is_kept_out(tmp_path, write, x, y):
    path, tested = tmp_path / "t", (np.tile(X[::-1], (2, 1)), np.tile(1 - Y, 2))
    names = [name.format(part) for part in ("test", "train") for name in (x, y)]
    write(path, dict(zip(names, (*tested, X, Y), strict=True)))
    assert_points(data := load_file(path))
    assert re.search(f"Not read: '{names[0]}.*'{names[1]}", data.diagnostics[0].message)
    data = load_file(path, "--test-file", path)
    assert (data.x_test.tolist(), data.labels_test.tolist()) == tuple(t.tolist() for t in tested)


@pytest.mark.parametrize("write", [to_json, to_zip, to_workbook, to_r])
@pytest.mark.parametrize(
    "parts",
    [
        {"X": FEATURES, "y": Y},
        {"labels": FRAME[["kind"]], "features": FEATURES},
        {"testing": LARGER, "validation": LARGER, "rows": FRAME},
        {"all": LARGER, "train": FRAME},
    ],
)
def test_frames_go_the_same_way(tmp_path, write, parts):
    write(tmp_path / "t", parts)
    assert_points(load_file(tmp_path / "t"))


@pytest.mark.parametrize("write", [to_json, to_zip, to_r, to_mat])
def test_the_split_may_be_a_folder_or_a_branch(tmp_path, write):
    parts = {"test": {"X": X[::-1], "y": 1 - Y}, "train": {"X": X, "y": Y}}
    paths = {f"train-test/{a}/{b}": part for a, one in parts.items() for b, part in one.items()}
    write(tmp_path / "t", paths if write is to_zip else parts)
    assert_points(load_file(tmp_path / "t"))


@pytest.mark.parametrize("write", [to_json, to_zip, to_workbook, to_r, to_npz])
def test_labels_that_do_not_fit_are_named(tmp_path, write):
    write(tmp_path / "t", {"X": X, "y": Y[:7]})
    assert "Not read: 'y" in load_file(tmp_path / "t").diagnostics[0].message


@pytest.mark.parametrize("index", [False, True])
def test_pandas_heads_unnamed_labels_with_a_zero(tmp_path, index):
    FEATURES.to_csv(tmp_path / "X_train.csv", index=index)
    pd.Series(Y).to_csv(tmp_path / "y_train.csv", index=index)
    assert_points(load_file(tmp_path / "X_train.csv"))


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


JSON = {
    **{o: NAMED_ROWS.to_json(orient=o) for o in ("columns", "index", "split", "records", "values")},
    "numbered index": FRAME.to_json(orient="index"),
    "table": FRAME.to_json(orient="table"),
    "lists": json.dumps(FRAME.to_dict("list")),
    "lines of arrays": lines(FRAME.to_numpy().tolist()),
    "under a comment": "// made today\n" + lines(RECORDS),
    "with a header": lines([[*FRAME], *FRAME.to_numpy().tolist()]),
    "pairs": json.dumps([*zip(X.tolist(), Y.tolist(), strict=True)]),
    "nested lists": lines({"v": x, "y": y} for x, y in zip(X.tolist(), Y.tolist(), strict=True)),
    "named apart": json.dumps({"fields": [*FRAME], "rows": FRAME.to_numpy().tolist()}),
    "in a reply": json.dumps({"about": {"n": 1, "ok": 1}, "got": {"n": 12, "rows": RECORDS}}),
    "other name": json.dumps({"inputs": FEATURES.to_dict("records"), "outcome": Y.tolist()}),
    "split, nested": json.dumps({"test": LARGER.to_dict("split"), "train": FRAME.to_dict("split")}),
    "X by column": json.dumps({"X": FEATURES.to_dict(), "y": FRAME["kind"].to_dict()}),
    "bunch": json.dumps(
        {"target_names": [*"pqr"], "feature_names": [*"abc"], "data": X, "target": Y},
        default=np.ndarray.tolist,
    ),
}


@pytest.mark.parametrize("shape", JSON)
def test_shapes_of_json(tmp_path, shape):
    (tmp_path / "t").write_text(JSON[shape])
    assert_points(load_file(tmp_path / "t"))


def test_nested_parquet_columns_are_spread(tmp_path):
    inner = [{"a": a, "rest": rest} for a, *rest in X.tolist()]
    pq.write_table(pa.table({"m": inner, "kind": FRAME["kind"]}), tmp_path / "t")
    assert_points(data := load_file(tmp_path / "t"))
    assert data.feature_names == ("m.a", "m.rest.1", "m.rest.2")


def test_a_matrix_column_of_r_is_spread_and_is_not_the_label(tmp_path):
    spectra = RANDOM.normal(size=(12, 5))
    frame = convert_python_to_r_data(pd.DataFrame({"fat": X[:, 1], "nir": X[:, 2]}))
    frame.object.value[1] = convert_python_to_r_data(spectra).object
    rdata.unparser.unparse_file(tmp_path / "t", frame)
    data = load_file(tmp_path / "t")
    assert (data.label_column, data.feature_names[-1]) == ("fat", "nir.5")
    assert data.x.tolist() == spectra.tolist()


@pytest.mark.parametrize("write", [pyreadstat.write_xport, pyreadstat.write_por])
def test_portable_files(tmp_path, write):
    write(FRAME, tmp_path / "t")
    data = load_file(tmp_path / "t")
    np.testing.assert_allclose(np.c_[data.x, data.labels], np.c_[X, Y], atol=1e-12)


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, lambda f, to: rdata.write_rds(to, f)])
def test_declared_levels_are_categories(tmp_path, write):
    grades = np.repeat(np.arange(12), [2, 2, 2, 3, 6, 15, 15, 6, 3, 2, 2, 2])
    levels = {"area": ["NA", "north"] * 30, "zone": [10, 20, 35] * 20, "grade": grades}
    frame = pd.DataFrame(levels).astype("category")
    if write is not pd.DataFrame.to_parquet:
        frame = frame.apply(lambda column: column.cat.rename_categories(str))
    write(frame, tmp_path / "t")
    data = load_file(tmp_path / "t", "--label", "grade")
    assert data.feature_names == ("area = north", "zone = 10", "zone = 20", "zone = 35")
    assert (len(data.class_names), "missing-values" in warning_codes(data)) == (12, False)


def test_labels_name_text_codes_and_may_be_shared(tmp_path):
    frame = pd.DataFrame({"site": ["N", "NA", "N"] * 4, "label": [1.0, 2, 3, 1] * 3})
    labels = {"site": {"N": "north", "NA": "abroad"}, "label": {1: "yes", 2: "no", 3: "no"}}
    pyreadstat.write_sav(frame, coded := tmp_path / "t.sav", variable_value_labels=labels)
    data = load_file(coded)
    assert (data.feature_names, data.class_names) == (("site = north",), ("yes", "no"))
    assert data.labels.tolist() == [0, 1, 1, 0] * 3
    # A model that learnt the bare codes still knows them.
    frame.replace({"label": labels["label"], "site": {"NA": "S"}}).to_csv(tmp_path / "t.csv")
    data = load_file(tmp_path / "t.csv", "--test-file", coded)
    assert (data.feature_names, data.x_test.tolist()) == (("site = N",), [[1]] * 8)
