"""The manual holds together."""

import re
from pathlib import Path

import pytest

import mctsplan

ROOT = Path(__file__).parents[2]
PAGES = sorted((ROOT / "docs").rglob("*.md"))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).strip().lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.stem)
def test_its_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_site_lists_every_page():
    listed = re.findall(r"- (\S+\.md)", (ROOT / "mkdocs.yml").read_text("utf-8"))
    assert sorted(ROOT / "docs" / name for name in listed) == PAGES


def test_the_reference_lists_every_public_name():
    assert sorted(re.findall(r"::: mctsplan\.(\w+)", prose(ROOT / "docs" / "api.md"))) == sorted(
        mctsplan.__all__
    )
