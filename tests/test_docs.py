"""The manual's examples run, and its reference keeps up with the code."""

import re

import pytest

import kpm_engine
from kpm_engine.cli.commands import COMMANDS
from kpm_gui.launch import main
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXTS = {page: page.read_text(encoding="utf-8") for page in PAGES}
EXAMPLES = [
    code for text in TEXTS.values() for code in re.findall(r"```python\n(.*?)```", text, re.S)
]
NOT_CODES = {"cv-dim", "leave-one-out", "two-bumps"}  # other names that stand beside warnings


@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_python_examples_run(code, capsys):
    exec(code, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)])
def test_every_flag_is_documented(command, capsys):
    with pytest.raises(SystemExit):
        main([*command, "--help"])
    flags = set(re.findall(r"--[a-z-]*[a-z]", capsys.readouterr().out)) - {"--help"}
    assert flags <= set(re.findall(r"--[a-z-]+", TEXTS[ROOT / "docs" / "commands.md"]))


def test_links_lead_to_files():
    for page, text in TEXTS.items():
        for target in re.findall(r"\]\(([^)#]+)", text):
            assert (page.parent / target).is_file(), f"{page.name}: {target}"


def anchors_of(text):
    """Return the anchors that GitHub makes from a page's headings."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", text, flags=re.S), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_headings():
    for page, text in TEXTS.items():
        for target, anchor in re.findall(r"\]\(([^)#]*)#([^)]+)\)", text):
            linked = (page.parent / target).read_text(encoding="utf-8") if target else text
            assert anchor in anchors_of(linked), f"{page.name}: {target}#{anchor}"


@pytest.mark.parametrize("name", kpm_engine.__all__)
def test_every_public_name_is_documented(name):
    assert re.search(rf"`{name}\b", TEXTS[ROOT / "docs" / "python.md"])


def test_every_picture_is_shown():
    shown = {name for text in TEXTS.values() for name in re.findall(r"images/([\w.-]+)\)", text)}
    assert shown == {path.name for path in (ROOT / "docs" / "images").iterdir()}


def test_the_warnings_page_lists_exactly_the_codes_in_the_source():
    """A code may reach its `Diagnostic` through a variable, so any hyphenated name there counts."""
    codes = set()
    for path in (ROOT / "engine").rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        codes.update(re.findall(r'Diagnostic\(\s*"([a-z-]+)"', source))
        if re.search(r"Diagnostic\(|name_unread\(|with_parts\(", source):
            codes.update(re.findall(r'"([a-z]+(?:-[a-z]+)+)"', source))
    entries = re.findall(r"^- ([^:]+):", TEXTS[ROOT / "docs" / "warnings.md"], re.M)
    assert set(re.findall(r"`([a-z-]+)`", " ".join(entries))) == codes - NOT_CODES
