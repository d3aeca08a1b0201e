"""Reads the manual's Markdown: its blocks of code, and the prose between them."""

import re
from dataclasses import dataclass
from pathlib import Path

import okl

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(okl.__file__).resolve().parents[3]

# Fenced, with a language and options; or indented after a blank line.
BLOCK = re.compile(
    r"^(?P<indent> *)```(?P<info>.*)\n(?P<code>(?s:.*?))^(?P=indent)```$"
    r"|(?<=\n\n)(?P<indented>(?: {4}.*\n)+)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Block:
    page: str  # From the project's root.
    line: int  # Of the first line of code.
    language: str
    options: tuple[str, ...]  # The fence's further words.
    code: str

    def __str__(self) -> str:
        return f"{self.page}:{self.line}"

    def option(self, name: str) -> str:
        """The value of `name=VALUE` on the fence, or ""."""
        pairs = (word.partition("=") for word in self.options)
        return next((value for key, _, value in pairs if key == name), "")


@dataclass(frozen=True)
class Page:
    name: str  # From the project's root.
    blocks: list[Block]
    prose: str  # With empty lines in place of the blocks.


def block_of(page: str, match: re.Match[str]) -> Block:
    line = match.string.count("\n", 0, match.start()) + 1
    if match["indented"]:
        return Block(page, line, "sh", (), re.sub(r"(?m)^ {4}", "", match[0]))
    language, *options = match["info"].split() or [""]
    code = re.sub(f"(?m)^{match['indent']}", "", match["code"])
    return Block(page, line + 1, language, tuple(options), code)


def read_page(path: Path) -> Page:
    name, text = str(path.relative_to(ROOT)), path.read_text(encoding="utf-8")
    blocks = [block_of(name, match) for match in BLOCK.finditer(text)]
    return Page(name, blocks, BLOCK.sub(lambda m: "\n" * m[0].count("\n"), text))


MANUAL = [read_page(path) for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])]
