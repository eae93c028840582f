import numpy as np
import pytest
from kpm_engine.data.csv_file import read_csv

from kpm_engine.core.messages import InputError
from kpm_engine.data import delimited

PLAIN = "größe,weight,kind\n1.5,10,cat\n2.5,-20,dog\n3.5,3e1,cat\n4.5,40,dog\n"
VALUES = [[1.5, 10], [2.5, -20], [3.5, 30], [4.5, 40]]


@pytest.fixture
def read(tmp_path):
    def read(contents, label=None, encoding="utf-8"):
        path = tmp_path / "table.csv"
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode(encoding))
        return read_csv(path, label)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.rstrip(),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", ";"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " , "),
        PLAIN.replace("\n", "\n\n") + ",,\n",
        PLAIN.replace("\n", ",\n"),
        PLAIN.replace("cat", '"cat"').replace("40,dog", "40,DOG"),
        "".join(f"{row or ''},{line}\n" for row, line in enumerate(PLAIN.splitlines())),
    ],
)
def test_one_table_saved_in_many_ways(read, text, encoding):
    data = read(text, encoding=encoding)
    assert data.x.tolist() == VALUES
    assert data.labels.tolist() == [0, 1, 0, 1]
    assert (data.feature_names, data.class_names) == (("größe", "weight"), ("cat", "dog"))


def test_without_a_header_no_row_is_lost(read):
    data = read(PLAIN.partition("\n")[2])
    assert (data.x.tolist(), data.label_column) == (VALUES, "3")


@pytest.mark.parametrize(("header", "label"), [("y", "y"), ("y", "1"), ("Class", None)])
def test_the_label_may_be_any_column(read, header, label):
    data = read(f"{header},a\n10,1\n-1,2\n+10.0,3\n9,4\n9,5\n9,6\n", label)
    assert data.class_names == ("-1", "9", "10")
    assert data.labels.tolist() == [2, 0, 2, 1, 1, 1]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a\n1\n2\n", "one column"),
        (b"PK\x03\x04\x00\x00\x81", "not a text file"),
        (PLAIN + "1,2\n", "is 2 on line 6, but 3 on line 1"),
        (PLAIN.replace("2.5", ""), "Line 3, column 'größe'.*missing"),
        (PLAIN.replace("2.5", "NaN"), "Line 3.*NaN"),
        (PLAIN.replace("2.5", "-inf"), "Line 3.*infinity"),
        (PLAIN.replace("2.5", "2_5"), "Line 3.*'2_5' is not a number"),
        (PLAIN.replace(",", ";").replace(".", ","), "Line 2.*'1,5' is not a number"),
        ("#DIV/0!,1,a\n2,3,a\n4,5,b\n", "Line 1.*'#DIV/0!' is not a number"),
        (PLAIN.replace("40,dog", "40,"), "Line 5 has no label"),
        ("a,b\n" + "".join(f"{i},{i / 7}\n" for i in range(9)), "'b' has 9 different values"),
    ],
)
def test_bad_files_are_refused_by_cause(read, contents, cause):
    with pytest.raises(InputError, match=f"table.csv: .*{cause}"):
        read(contents)


def test_a_header_of_numbers_is_known_by_its_label(read):
    assert read("400,500,600,kind\n1,2,3,a\n4,5,6,b\n", "kind").x.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_accents_composed_either_way_are_one_class_and_a_stray_class_is_queried(read):
    data = read("1,\u00e9\n2,e\u0301\n3,b\n4,b\n5,b.\n")
    assert data.labels.tolist() == [2, 2, 0, 0, 1]
    assert [notice.message for notice in data.notices] == [
        "Only line 5 has the class 'b.'. Is it a slip?"
    ]


def test_the_separator_is_the_one_that_fits_every_line(read):
    assert read("a;b,kind\n1,no\n2,no\n3,yes; sure\n").class_names == ("no", "yes; sure")


def test_the_numbered_columns_of_a_data_frame_are_a_header(read):
    assert read(",0,1,2\n0,5,6,1\n1,7,8,0\n").x.tolist() == [[5, 6], [7, 8]]


def test_row_names_are_left_out_or_queried_but_measurements_stay(read):
    data = read(
        "index,ID,sample,y\n" + "".join(f"{i / 8},{3 * i},{i},{i // 6}\n" for i in range(12))
    )
    assert (data.feature_names, data.left_out) == (("index", "sample"), ("ID",))
    assert [notice.code for notice in data.notices] == ["row-numbers"]


def test_merged_spellings_are_reported_and_any_of_them_names_the_class(read):
    data = read("1,Yes\n2,yes\n3,2.0\n4,2.0\n")
    assert [notice.message for notice in data.notices] == ["'yes' and 'Yes' are read as one class."]
    assert data.with_classes(("2", "YES")).class_names == ("Yes", "2.0")


def test_an_empty_column_does_not_renumber_the_others(read):
    data = read("1,,0,5\n2,,1,5\n3,,0,6\n4,,1,6\n", "3")
    assert (data.class_names, data.feature_names) == (("0", "1"), ("column 1", "column 4"))


def test_an_unknown_label_lists_the_columns(read):
    with pytest.raises(InputError, match=r"no column 'y'.*'größe', 'weight', 'kind'"):
        read(PLAIN, "y")


def test_a_missing_file_a_folder_and_a_huge_file(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="cannot be read"):
        read_csv(tmp_path / "absent.csv", None)
    with pytest.raises(InputError, match="folder"):
        read_csv(tmp_path, None)
    monkeypatch.setattr(delimited, "LARGEST_FILE", 20)
    with pytest.raises(InputError, match="exceeds the limit"):
        read(PLAIN)


def test_mangled_files_give_finite_numbers_or_a_message(read):
    generator, outcomes = np.random.default_rng(0), set()
    for _ in range(300):
        raw = bytearray(PLAIN.encode())
        for place in generator.integers(len(raw), size=2):
            raw[place] = generator.choice(list(b',;\t\n"\x00\xff1e.- '))
        try:
            outcomes.add(bool(np.isfinite(read(bytes(raw)).x).all()))
        except InputError:
            outcomes.add("message")
    assert outcomes == {True, "message"}
