import re
from pathlib import Path

import pytest

import kg_explain
from scripts.reference import DOCS, GENERATED

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


@pytest.mark.parametrize("file", GENERATED)
def test_generated_docs_are_current(file):
    written = (DOCS / file).read_text(encoding="utf-8")
    assert written == GENERATED[file](), "run python scripts/reference.py"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for link in re.findall(r"\]\((?!http)([^)]+)\)", prose):
        file, _, anchor = link.partition("#")
        target = page.parent / Path(file) if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_every_public_name_is_documented():
    reference = (DOCS / "python.md").read_text(encoding="utf-8")
    assert [name for name in kg_explain.__all__ if f"`{name}" not in reference] == []
