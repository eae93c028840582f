"""Files as people have them: other programs' formats, odd spellings and awkward columns."""

import gzip
import sys
import zipfile

import h5py
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from openpyxl import Workbook

from kpm_engine.data.formats import limits
from kpm_engine.data.formats.reading import read_table
from kpm_engine.runtime import extras
from kpm_engine.runtime.messages import InputError
from tests.support import load_file, warning_codes

FRAME = pd.DataFrame(
    {
        "größe": [1.5, np.nan, 3.5, 4.0],
        "job": ["cook", "nurse", None, "cook"],
        "label": list("abab"),
    }
)


@pytest.mark.parametrize(
    "ending", ["xls", "ods", "parquet", "json", "csv.gz", "csv.zip", "sav", "dta", "rda"]
)
def test_each_format_reads_as_the_csv_does(shared_data, ending):
    ours, plain = (load_file(shared_data(f"cases/small.{one}")) for one in (ending, "csv"))
    assert (ours.feature_names, ours.class_names) == (plain.feature_names, ("no", "yes"))
    np.testing.assert_array_equal(np.c_[ours.x, ours.labels], np.c_[plain.x, plain.labels])


@pytest.mark.parametrize(
    ("name", "label", "features", "warnings"),
    [
        ("ticket-codes.csv", "label", 2, ["left-out"]),
        ("survived-second.csv", "Survived", 3, []),
        ("default-first.csv", "default", 3, []),
        ("class-is-a-feature.csv", "survived", 5, []),
        ("dollars-whole.csv", "label", 2, ["decimal-mark"]),
        ("two-sections.csv", "label", 2, ["skipped-lines"]),
        ("small-v73.mat", "y", 2, []),
    ],
)
def test_the_shared_cases(command, shared_data, name, label, features, warnings):
    found = command("inspect", shared_data(f"cases/{name}"))
    assert (found["label"], [*found["classes"].values()]) == (label, [30, 30])
    assert (len(found["features"]), warning_codes(found)) == (features, warnings)
    if "dollars" in name:
        assert found["features"][0]["mean"] == pytest.approx(47824.183)


def test_test_labels_may_end_in_a_dot(shared_data):
    train, test = (shared_data(f"cases/dot-{part}.csv") for part in ("train", "test"))
    data = load_file(train, "--test-file", test)
    assert data.labels_test.tolist() == data.labels[:20].tolist()
    assert "merged-classes" in warning_codes(data)


@pytest.mark.parametrize(
    "write",
    [
        lambda path: FRAME.astype({"job": "category"}).set_axis([9, 4, 7, 5]).to_parquet(path),
        lambda path: FRAME.to_json(path),
        lambda path: FRAME.to_json(path, orient="split"),
        lambda path: rdata.write_rds(path, FRAME.astype({"job": object, "label": "category"})),
        lambda path: pyreadstat.write_sav(
            FRAME.assign(label=[1.0, 2, 1, 2]),
            path,
            variable_value_labels={"label": {1: "a", 2: "b"}, "größe": {4: "four or more"}},
        ),
    ],
    ids=["parquet", "json columns", "json split", "rds", "value labels"],
)
def test_gaps_and_categories_survive(tmp_path, write):
    write(tmp_path / "t")
    data = load_file(tmp_path / "t")
    assert (data.feature_names, data.class_names) == (("größe", "job = nurse"), ("a", "b"))
    np.testing.assert_allclose(data.x, [[1.5, 0], [3, 1], [3.5, 1 / 3], [4, 0]])


def test_matlab_73_with_a_struct_of_sparse_rows_and_named_classes(tmp_path):
    with h5py.File(tmp_path / "t.mat", "w", userblock_size=512) as file:
        parts = {"data": [1.0, 2, 3], "ir": [0, 2, 1], "jc": [0, 2, 3]}
        file.update({f"set/X/{name}": values for name, values in parts.items()})
        file.update({f"#refs#/{word}": [[ord(c)] for c in word] for word in ("ill", "well")})
        words = [[file[f"#refs#/{word}"].ref for word in ("ill", "well", "ill")]]
        file.create_dataset("set/y", data=words, dtype=h5py.ref_dtype)
        file["set/X"].attrs["MATLAB_sparse"] = 3
        kinds = {"set": "struct", "set/y": "cell", "#refs#/ill": "char", "#refs#/well": "char"}
        for name, kind in kinds.items():
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)
    with (tmp_path / "t.mat").open("r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    data = load_file(tmp_path / "t.mat", "--features", 1, 2)
    assert (data.x.tolist(), data.labels.tolist()) == ([[1, 0], [0, 3], [2, 0]], [0, 1, 0])


def sheet_of(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_a_merged_label_holds_for_all_its_rows(tmp_path):
    book = sheet_of(["label", "a"], ["cat", 1.5], [None, 2], ["dog", 7], [None, 3], [None, 5])
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("A4:A6")
    book.save(tmp_path / "t.xlsx")
    assert load_file(tmp_path / "t.xlsx").labels.tolist() == [0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("table", "legend"), [((1, 1), (1, 5)), ((3, 1), (1, 6)), ((1, 4), (2, 1))]
)
def test_a_legend_beside_the_table_is_skipped_and_hidden_rows_are_told(tmp_path, table, legend):
    rows = [["a", "b", "kind"], *([k * k, k % 5 / 2, "pq"[k % 2]] for k in range(12))]
    notes = [["Key", None], ["a", "length"], ["b", "width"], ["count", 12]]
    book = Workbook()
    for (top, left), block in ((table, rows), (legend, notes)):
        for (row, column), value in np.ndenumerate(np.array(block, object)):
            book.active.cell(top + row, left + column, value)
    book.active.row_dimensions.group(6, 8, hidden=True)
    book.save(tmp_path / "t.xlsx")
    data = load_file(tmp_path / "t.xlsx")
    assert (data.x.tolist(), data.label_column) == ([row[:2] for row in rows[1:]], "kind")
    assert warning_codes(data) == ["skipped-lines", "hidden-rows"]
    assert "hides 3 of its 12 rows" in data.diagnostics[1].message


def test_a_merged_label_in_an_ods_file(tmp_path):
    def cell(value, span=1):
        keys = f'office:value-type="string" table:number-rows-spanned="{span}"'
        return f"<table:table-cell {keys}><text:p>{value}</text:p></table:table-cell>"

    covered = "<table:covered-table-cell/>"
    rows = [
        cell("a") + cell("label"),
        cell(1) + cell("cat", 2),
        cell(5) + covered,
        cell(2) + cell("dog"),
    ]
    spaces = (
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"'
        for n in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content {" ".join(spaces)}><table:table table:name="s">{body}'
            "</table:table></office:document-content>",
        )
    assert load_file(tmp_path / "t.ods").labels.tolist() == [0, 0, 1]


def test_formulas_with_no_saved_value_are_named(tmp_path):
    rows = [[k * k, f"=A{k}*2", "ab"[k % 2], f"=A{k}>9"] for k in range(2, 8)]
    sheet_of(["a", "twice", "kind", "big"], *rows).save(tmp_path / "t.xlsx")
    with pytest.raises(
        InputError, match=r"'big' cannot be used: its formulas have no saved values"
    ):
        load_file(tmp_path / "t.xlsx")
    data = load_file(tmp_path / "t.xlsx", "--label", "kind")
    assert "'twice' is left out: its formulas have no saved" in data.diagnostics[0].message


def test_arff_weights_are_reported_and_a_relational_attribute_is_left_out(tmp_path):
    header = (
        "@relation t\n@attribute a real\n@attribute bag relational\n@attribute inner real\n"
        "@end bag\n@attribute k {p, q}\n@data\n"
    )
    (tmp_path / "t.arff").write_text(header + "1,'2,3',p,{2}\n4,'5',q,{1}\n6,'7',q\n")
    data = load_file(tmp_path / "t.arff")
    assert (data.x.tolist(), warning_codes(data)) == ([[1], [4], [6]], ["unused-weights"])


def test_the_limits_hold_after_unpacking(tmp_path, monkeypatch):
    book = sheet_of(["a", "b"], [1, 2])
    book.active["XFD1000000"] = "a stray note"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="XFD1000000, and the limit is 5,000,000 cells"):
        read_table(tmp_path / "t.xlsx")
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="unpacks to"):
        read_table(gzip.compress(b"1,a\n" * 50_000))


def test_an_installed_copy_names_the_extra_that_it_lacks(monkeypatch):
    monkeypatch.setattr(extras, "installer", None)
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match=r"kpm-explorer\[parquet\].*pip install pyarrow"):
        read_table(b"PAR1\x15")


def test_a_test_file_in_another_format_has_the_same_codes_dates_and_truth_values(tmp_path):
    days = pd.to_datetime(["2020-01-04", "2020-02-01"] * 3)
    frame = pd.DataFrame({"ill": [True, True, False] * 2, "day": days, "sex": [1.0, 2, 2, 2, 1, 1]})
    frame["label"], names = list("aaabbb"), {"sex": {1: "man", 2: "woman"}}
    frame.replace(names).to_csv(tmp_path / "t.csv", index=False)
    frame.loc[0, "sex"] = 9
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=names)
    data = load_file(tmp_path / "t.csv", "--test-file", tmp_path / "t.sav")
    np.testing.assert_array_equal(data.x_test[1:], data.x[1:])
    assert any(
        "1 of the 6 rows, 'sex' has a category such as '9'" in one.message
        for one in data.diagnostics
    )
    back = load_file(tmp_path / "t.sav", "--test-file", tmp_path / "t.csv", "--ignore", "sex")
    np.testing.assert_array_equal(back.x_test, back.x)


def test_a_workbook_gives_its_test_sheet_as_the_test_file(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        FRAME.to_excel(book, sheet_name="Training", index=False)
        FRAME[1:].to_excel(book, sheet_name="Latest", index=False)
        FRAME[2:].to_excel(book, sheet_name="Test", index=False)
    assert load_file(path, "--test-file", path).x_test[:, 0].tolist() == [3.5, 4]


def test_a_factors_levels_stay_apart(tmp_path):
    rdata.write_rds(
        tmp_path / "t", FRAME[["größe"]].assign(label=pd.Categorical(["hid", "hId"] * 2))
    )
    assert len(load_file(tmp_path / "t").class_names) == 2
