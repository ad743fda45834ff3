"""The manual's links, and the paths by which other files refer to its pages."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from support.paths import TESTS

ROOT = TESTS.parent
PAGES = sorted(
    [*ROOT.glob("*.md"), *ROOT.glob("tests/*/README.md")]
    + [page for folder in ("config", "docs", "examples") for page in ROOT.glob(f"{folder}/**/*.md")]
)
SOURCE_FOLDERS = ".ci", "config", "envs", "examples", "profiles", "scripts", "src", "workflow"
MENTION = re.compile(rb"\bdocs/[\w/-]+\.md")


def tokens(page: Path):
    return MarkdownIt("js-default").parse(page.read_text(encoding="utf-8"))


def links(page: Path) -> list[str]:
    """Return the targets of a page's links and images."""
    inline = (child for token in tokens(page) for child in token.children or [])
    return [target for child in inline if (target := child.attrGet("href") or child.attrGet("src"))]


def anchors(page: Path) -> set[str]:
    """Return the anchors that GitHub gives a page's headings."""
    found = tokens(page)
    headings = (found[i + 1].content for i, t in enumerate(found) if t.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> list[str]:
    """Return the page's relative links whose file or heading does not exist."""
    broken = []
    for link in links(page):
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        if not target.exists() or (url.fragment and url.fragment not in anchors(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_resolves(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `cells.csv` file\n\n"
        "[a](page.md#the-cellscsv-file) [b](#nowhere) ![c](gone.png) `[d](code.md)`\n\n"
        "| Table |\n| --- |\n| [e](gone.md) |\n"
    )
    assert broken_links(page) == ["#nowhere", "gone.png", "gone.md"]


def test_the_index_links_to_every_page():
    index = ROOT / "docs" / "README.md"
    linked = {(index.parent / link).resolve() for link in links(index)}
    assert set(index.parent.resolve().glob("*/*.md")) - linked == set()


def test_every_page_that_the_source_mentions_exists():
    files = [ROOT / "Snakefile", ROOT / "pyproject.toml"]
    files += [path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*")]
    mentions = {
        (str(path.relative_to(ROOT)), mention.decode())
        for path in files
        if path.is_file() and "__pycache__" not in path.parts
        for mention in MENTION.findall(path.read_bytes())
    }
    assert mentions
    assert {(file, page) for file, page in mentions if not (ROOT / page).is_file()} == set()
