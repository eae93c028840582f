import pytest


@pytest.fixture
def write(tmp_path):
    """Saves columns, given by their headings, as a CSV file."""

    def write(columns, name="table.csv", header=True):
        lines = [list(columns)] * header + list(zip(*columns.values(), strict=True))
        text = "".join(",".join(map(str, line)) + "\n" for line in lines)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write
