"""What the manual refers to exists, and what exists is in the manual."""

import re
import subprocess
from collections.abc import Iterator

import pytest
from pages import BUILD, MANUAL, ROOT, Page

PAGES = {ROOT / page.name: page for page in MANUAL}
FOLDERS = "bench|bin|docs|editors|examples|include|lib|okl|packaging|scripts|tests"
LINK = r"\]\((?!https?:)([^)]+)\)"

each_page = pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)


def sources(*folders: str) -> str:
    suffixes = {".c", ".h", ".cpp", ".hpp", ".f90", ".inc", ".in", ".py"}
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return "".join(p.read_text(encoding="utf-8") for p in paths if p.suffix in suffixes)


def mentions(page: Page, pattern: str) -> Iterator[tuple[str, str]]:
    """Each match in the prose, after its place."""
    for number, line in enumerate(page.prose.splitlines(), 1):
        yield from ((f"{page.name}:{number}", m) for m in re.findall(pattern, line))


def anchors(page: Page) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", page.prose)
    return {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def leads_somewhere(page: Page, link: str) -> bool:
    name, _, anchor = link.partition("#")
    path = ((ROOT / page.name).parent / name).resolve() if name else ROOT / page.name
    return path.exists() and (not anchor or anchor in anchors(PAGES[path]))


@each_page
def test_links_lead_somewhere(page: Page) -> None:
    assert not [m for m in mentions(page, LINK) if not leads_somewhere(page, m[1])]


def test_the_index_lists_every_page() -> None:
    index = PAGES[ROOT / "docs/README.md"]
    listed = {f"docs/{link}" for _, link in mentions(index, LINK)} | {index.name}
    assert {page.name for page in MANUAL if page.name.startswith("docs/")} <= listed


@each_page
def test_functions_are_in_their_files(page: Page) -> None:
    rows = mentions(page, r"\| (`okl_\w+` \| `[\w/]+\.[ch]`) \|")
    for place, row in rows:
        function, path = row.split("`")[1::2]
        definition = rf"(?m)^\S.*\b{function}\("
        assert re.search(definition, (ROOT / path).read_text(encoding="utf-8")), place


def test_the_pages_that_sources_name_exist() -> None:
    named = re.findall(r"\bdocs/[\w-]+\.md", sources("bin", "include", "lib", "okl", "tests"))
    assert not [name for name in named if ROOT / name not in PAGES]


@each_page
def test_paths_exist(page: Page) -> None:
    paths = mentions(page, rf"`((?:{FOLDERS})/[\w./-]+\.(?:c|h|cpp|hpp|py|md))`")
    roots = (ROOT, ROOT / "include")
    assert not [m for m in paths if not any((root / m[1]).exists() for root in roots)]


@pytest.fixture(scope="module")
def known_names() -> set[str]:
    return set(re.findall(r"\w+", sources("bin", "include", "lib", "okl", "tests")))


@each_page
def test_names_exist(page: Page, known_names: set[str]) -> None:
    names = mentions(page, r"`(okl_[a-z0-9_]*[a-z0-9]|OKL_[A-Z0-9_]*[A-Z0-9])\b")
    assert not [m for m in names if m[1] not in known_names]


def test_each_variable_is_described() -> None:
    listing = subprocess.check_output([BUILD / "bin/okl", "env"], text=True)
    described = set(re.findall(r"\w+", "".join(page.prose for page in MANUAL)))
    assert set(re.findall(r"(?m)^  (\w+)", listing)) - described == set()
