import numpy as np
import pytest

from kpm_engine.data.formats import collector, limits, text
from kpm_engine.data.formats.reading import read_table
from kpm_engine.data.formats.spelling import as_number
from kpm_engine.data.formats.writing import save_rows
from kpm_engine.runtime.messages import InputError
from tests.support import load_file

PLAIN = "größe,weight,kind\n1.5,10,cat\n2.5,-20,dog\n3.5,3e1,cat\n4.5,40,dog\n"
VALUES = [[1.5, 10], [2.5, -20], [3.5, 30], [4.5, 40]]


@pytest.fixture
def read(tmp_path):
    def read(contents, label=None, encoding="utf-8", flags=()):
        path = tmp_path / "table.csv"
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode(encoding))
        return load_file(path, *(["--label", label] if label else []), *flags)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    "contents",
    [
        PLAIN,
        PLAIN.rstrip(),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", ";"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " , "),
        *(PLAIN.replace(",", mark) for mark in ("|", "   ", ":", "~")),
        *(PLAIN.replace(",", mark).replace(".", ",") for mark in ";\t "),
        PLAIN.replace("1.5", '"1,5"').replace("2.5", '"2,5"').replace(".5", ".50"),
        PLAIN.replace("cat", "'cat'").replace("dog", "'dog'"),
        "sep=;\n" + PLAIN.replace(",", ";"),
        "Pets, spring survey\n\n" + PLAIN,
        "Pets,,\nCounted:,4,\n,,\n" + PLAIN + "Total,60,\n\nSource: the vet,,\n",
        '# made on "Monday\n' + PLAIN.replace("3.5", "#9,9,cow\n% later\n3.5"),
        "# " + PLAIN,
        PLAIN.replace("3.5", "größe,weight,kind\n3.5"),
        PLAIN.replace("\n1.5", "\n#1\n1.5") + "\x1a",
        "".join(f"{row}," * bool(row) + f"{line}\n" for row, line in enumerate(PLAIN.splitlines())),
        PLAIN.replace("\n", "\n\n") + ",,\n",
        PLAIN.replace("\n", ",\n"),
        PLAIN.replace("\n", ";;\n"),
        PLAIN.replace(",", ";").replace("kind", "kind,,").replace("dog", "dog;;,"),
        PLAIN.replace("kind\n", 'kind\nHow tall?,How heavy?,What pet?\n"{""Q"":1}",a b c,d e\n'),
        "Body,Body,Pet\n" + PLAIN,
        PLAIN.replace("cat", '"cat"').replace("40,dog", "40,DOG"),
        "".join(f"{row or ''},{line}\n" for row, line in enumerate(PLAIN.splitlines())),
    ],
)
def test_one_table_saved_in_many_ways(read, contents, encoding):
    data = read(contents, encoding=encoding)
    assert data.x.tolist() == VALUES
    assert data.labels.tolist() == [0, 1, 0, 1]
    assert (data.feature_names, data.class_names) == (("größe", "weight"), ("cat", "dog"))


def test_a_heading_may_begin_like_another_format(read):
    for start in ("PAR1", "[mm]", "[1]"):
        assert read(PLAIN.replace("größe", start)).feature_names == (start, "weight")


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
        (b"PK\x03\x04\x00\x00\x81", "damaged"),
        (b"\x00\x01\x02\x81\x00", "not utf-8 text"),
        (PLAIN + "\0", "NUL bytes"),
        (b"\x1f\x8b\x08", "damaged"),
        (PLAIN + "1,2\n", "is 2 on line 6, but 3"),
        ("1,234;a\n2,345;a\n3,456;b\n4,567;b\n", "Line 1.*decimals or thousands"),
        (PLAIN.replace("-20,dog", '-20,"dog'), "quotation mark on line 3"),
    ],
)
def test_bad_files_are_refused_by_cause(read, contents, cause):
    with pytest.raises(InputError, match=f"table.csv: .*{cause}"):
        read(contents)


@pytest.mark.parametrize("slip", ["-inf", "2_5", "oops"])
def test_a_slip_among_numbers_counts_as_missing_and_is_named(read, slip):
    data = read(PLAIN.replace("2.5", slip))
    assert data.x[:, 0].tolist() == pytest.approx([1.5, 9.5 / 3, 3.5, 4.5])
    assert data.diagnostics[0].message.endswith(
        f"{slip!r} are not usable numbers, and count as missing: line 3."
    )


def test_full_width_digits_are_numbers(read):
    assert read(PLAIN.replace("2.5", "２．５")).x[1, 0] == 2.5


def test_a_header_of_numbers_is_known_by_its_label(read):
    assert read("400,500,600,kind\n1,2,3,a\n4,5,6,b\n", "kind").x.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_accents_composed_either_way_are_one_class_and_a_stray_class_is_queried(read):
    data = read("1,\u00e9\n2,e\u0301\n3,b\n4,b\n5,b.\n")
    assert data.labels.tolist() == [2, 2, 0, 0, 1]
    assert [diagnostic.message for diagnostic in data.diagnostics] == [
        "Only line 5 has the class 'b.'. Is it a slip?"
    ]


def test_the_separator_is_the_one_that_fits_every_line(read):
    assert read("a;b,kind\n1,no\n2,no\n3,yes; sure\n").class_names == ("no", "yes; sure")


def test_the_numbered_columns_of_a_data_frame_are_a_header(read):
    assert read(",0,1,2\n0,5,6,1\n1,7,8,0\n").x.tolist() == [[5, 6], [7, 8]]


def test_row_names_and_counters_are_left_out_but_measurements_stay(read):
    data = read(
        "index,ID,sample,y\n" + "".join(f"{i / 8},{3 * i},{i},{i // 6}\n" for i in range(12))
    )
    assert (data.feature_names, data.left_out) == (("index",), ("ID", "sample"))
    assert [diagnostic.code for diagnostic in data.diagnostics] == ["row-numbers"]


def test_merged_spellings_are_reported_and_any_of_them_names_the_class(read):
    data = read("1,Yes\n2,yes\n3,2.0\n4,2.0\n")
    assert [diagnostic.message for diagnostic in data.diagnostics] == [
        "'yes' and 'Yes' are read as one class."
    ]
    assert data.task.chosen((("2",), ("YES",)), data.labels)[0].names == ("Yes", "2.0")


def test_an_empty_column_does_not_renumber_the_others(read):
    data = read("1,,0,5\n2,,1,5\n3,,0,6\n4,,1,6\n", "3")
    assert (data.class_names, data.feature_names) == (("0", "1"), ("column 1", "column 4"))


def test_an_unknown_label_lists_the_columns(read):
    with pytest.raises(InputError, match=r"no column 'y'.*'größe', 'weight', 'kind'"):
        read(PLAIN, "y")


def test_a_missing_file_a_folder_and_a_huge_file(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="cannot be read"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path)
    monkeypatch.setattr(limits, "MAX_BYTES", 20)
    with pytest.raises(InputError, match="the limit is"):
        read(PLAIN)


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [
        ("1,234.5", "", 1234.5),
        ("1.234,5", "", 1234.5),
        ("1 234,5", "", 1234.5),
        ("1'234", "", 1234),
        ("1,234,567", "", 1234567),
        ("1.234", "", 1.234),
        ("1.234", ",", 1234),
        ("1,234", ",", 1.234),
        ("1,234", ".", 1234),
        ("1,234", "", None),
        ("0,234", ".", 0.234),
        ("1,5E-3", ",", 0.0015),
        ("−2", "", -2),
        ("($1,200.50)", "", -1200.5),
        ("12 %", "", 0.12),
        ("1.2.3", "", None),
        ("12.03.2024", ",", None),
        ("1 2", "", None),
    ],
)
def test_spellings_of_numbers(cell, decimal, value):
    assert as_number(cell, decimal) == value


def test_a_column_settles_its_own_commas_and_the_user_can_too(read):
    data = read('"1,234",0.5,a\n"2,345",1.5,a\n"3,456",2.5,b\n"4,567",3.5,b\n')
    assert data.x[:, 0].tolist() == [1234, 2345, 3456, 4567]
    undecided = "1,234;a\n2,345;a\n3,456;b\n4,567;b\n"
    assert read(undecided, flags=["--decimal", "comma"]).x[0, 0] == 1.234


@pytest.mark.parametrize(
    "contents",
    [
        "mass,length,kind\n(kg),[cm],\n1,2,a\n3,4,b\n5,6,a\n",
        "mass,length,kind\n1 kg,2 cm,a\n3 kg,4 cm,b\n5 kg,6 cm,a\n",
    ],
)
def test_units_go_to_the_axes(read, contents):
    data = read(contents)
    assert (data.feature_names, data.x.sum()) == (("mass (kg)", "length (cm)"), 21)


def test_guesses_can_be_overruled(read):
    contents = "1;2;3\n4;5;6\n7;8;ж\n9;10;ж\n11;12;д\n".encode("cp1251")
    data = read(contents, flags=["--encoding", "cp1251", "--skip", "1", "--header"])
    assert (data.feature_names, data.class_names) == (("4", "5"), ("д", "ж"))


def test_too_many_rows_or_columns_are_refused_before_any_is_parsed(read, monkeypatch):
    monkeypatch.setattr(collector.Collector, "add", None)
    with pytest.raises(InputError, match="20,001 columns or more, and the limit is 20,000"):
        read(("1," * 20_000 + "1\n") * 3)
    with pytest.raises(InputError, match="rows or more, and the limit is 2,000,000"):
        read("1,2\n" * (limits.MAX_ROWS + text.SPARE_LINES + 1))


@pytest.mark.parametrize("seed", range(12))
def test_random_tables_survive_any_way_of_saving(tmp_path, monkeypatch, seed):
    """Across many batches, some of which numpy can parse and some not."""
    monkeypatch.setattr(collector, "BATCH_CELLS", 1)
    random = np.random.default_rng(seed)
    x = random.normal(size=(700, 3)) * 10.0 ** random.integers(-3, 6, size=3)
    x[random.integers(700, size=3), 1] = np.nan
    words = random.choice(
        ["=1+1", "café b", 'say "so"', "a;b,c", "two\nlines"][: 2 + seed % 4], 700
    )
    separator, decimal = [(",", "."), (";", ","), ("\t", "."), ("|", ",")][seed % 4]

    def line(row, word):
        numbers = ["" if np.isnan(v) else repr(v).replace(".", decimal) for v in row.tolist()]
        return separator.join([*numbers, '"{}"'.format(word.replace('"', '""'))])

    lines = [separator.join(["u", "v", "w", "kind"]), *map(line, x, words)]
    lines.insert(random.integers(1, 700), "")
    path = tmp_path / "table.csv"
    path.write_bytes("\n".join(lines).encode(["utf-8", "utf-16", "cp1252"][seed % 3]))
    table = read_table(path)
    save_rows(
        path, [table.names, *zip(*(table.texts(k, slice(None)) for k in range(4)), strict=True)]
    )
    for found in (table, read_table(path)):
        np.testing.assert_array_equal(found.cells.array[:3].T, x)
        assert found.texts(3, slice(None)) == words.tolist()
    assert table.lines.array[-1] == len("\n".join(lines[:-1]).splitlines()) + 1


@pytest.mark.parametrize(
    "cells",
    [["431.988"] * 400 + ["2.715.408"], ["0"] * 400 + ["4,567", "8,84"]],
    ids=["points", "commas"],
)
def test_a_decimal_mark_that_later_rows_contradict_is_asked_for(read, cells):
    other = "0.5" if "0" in cells else "1"
    contents = "".join(f"{cell};{other};{'ab'[k % 2]}\n" for k, cell in enumerate(cells))
    without = read(contents)
    assert (without.left_out, "two ways" in without.diagnostics[0].message) == (("1",), True)
    data = read(contents, flags=["--decimal", ","])
    assert data.x[-1].tolist() in ([2_715_408, 1], [8.84, 0.5])


def test_a_list_in_one_column_does_not_turn_points_into_thousands(read):
    assert read('"1,2",4.844,a\n3,1.125,b\n"1,2",2.375,a\n3,3.625,b\n').x[0, -1] == 4.844


def test_marks_can_be_classes_and_average_a_category(read):
    data = read("label,a\n" + "".join(f"{'#%@'[k % 3]},{k * k}\n" for k in range(12)))
    assert (len(data.x), data.class_names) == (12, ("#", "%", "@"))
    assert len(read("size,a,k\n" + "big,1,x\nsmall,2,y\n" * 4 + "average,3,x\n").x) == 9


@pytest.mark.parametrize("header", ["4000,3999,3998,type", "450,550,680,type"])
def test_a_header_of_wavelengths(read, header):
    data = read(header + "\n" + "".join(f"0.{k},0.1,0.{k}5,{'ab'[k % 2]}\n" for k in range(20)))
    assert (len(data.x), data.label_column) == (20, "type")
