import pytest


@pytest.fixture
def show(capsys):
    """Print a line of results, although pytest captures the output."""

    def write(*parts):
        with capsys.disabled():
            print("\n", *parts, sep=" ", end="")

    return write
