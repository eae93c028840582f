"""Text files are read in the encoding that they were saved in."""

import pytest

from kpm_engine.data.formats.reading import read_table

WORDS = [
    ("cp1252", "Größe", "männlich", "weiblich"),
    ("cp1250", "długość", "żółty", "biały"),
    ("cp1252", "area m²", "não", "sim"),
    ("cp1251", "ширина", "кошка", "собака"),
    ("gb18030", "身高", "是", "否"),
    ("cp932", "身長", "合格です", "不合格です"),
    ("cp949", "키", "예", "아니오"),
]


def table_text(heading, first, second, rows=12):
    lines = [f"{k / 7:.3f},{k % 5},{second if k % 2 else first}\n" for k in range(rows)]
    return "".join([f"{heading},weight,kind\n", *lines])


def words_of(table):
    return (table.names[0], *table.texts(2, slice(-2, None)))


@pytest.mark.parametrize(("encoding", "heading", "first", "second"), WORDS)
def test_a_code_page_is_found_and_named(encoding, heading, first, second):
    table = read_table(table_text(heading, first, second).encode(encoding))
    assert words_of(table) == (heading, first, second)
    (diagnostic,) = table.diagnostics
    assert (diagnostic.code, encoding in diagnostic.message) == ("encoding", True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize(
    "words", [("a", "b", "c"), ("σ²", "≤5", "✓"), ("x", "да", "ж"), ("x", "Łódź", "😀")]
)
def test_unicode_is_read_without_a_warning(encoding, words):
    table = read_table(table_text(*words).encode(encoding))
    assert (words_of(table), table.diagnostics) == (words, ())


@pytest.mark.parametrize(("encoding", "word"), [("utf-8", "café"), ("cp1252", "Müller")])
def test_the_only_accent_may_be_on_the_last_line_of_a_long_file(encoding, word):
    contents = table_text("width", "a", "b", rows=30_000) + f"1,2,{word}\n"
    assert words_of(read_table(contents.encode(encoding)))[-1] == word


@pytest.mark.parametrize("name", ["inspect", "fit"])
def test_commands_warn_unless_the_encoding_is_given(command, tmp_path, name):
    path = tmp_path / "table.csv"
    path.write_bytes(table_text("Größe", "groß", "klein").encode("cp1252"))
    for flags, count in (([], 1), (["--encoding", "cp1252"], 0)):
        codes = [warning["code"] for warning in command(name, path, *flags)["warnings"]]
        assert codes.count("encoding") == count


@pytest.mark.parametrize(
    ("name", "label", "classes"),
    [("gbk.csv", "类别", {"恶性", "良性"}), ("cp1251.csv", "класс", {"болен", "здоров"})],
)
def test_chinese_and_russian_sample_files(shared_data, name, label, classes):
    table = read_table(shared_data(f"cases/{name}"))
    assert set(table.texts(table.find(label), slice(None))) == classes
