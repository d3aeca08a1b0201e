"""Joins the manual's blocks of code into programs. contexts.md gives the rules."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from pages import MANUAL, Block, read_page

CONTEXTS = read_page(Path(__file__).resolve().with_name("contexts.md"))
HOLE = re.compile(r" *<<(?P<page>[\w-]+\.md): (?P<words>.+)>>\n")


@dataclass(frozen=True)
class Program:
    """Parts that are checked as one. The first sets the language and the options."""

    parts: list[Block]
    fault: str = ""  # Why it could not be put together.

    def __str__(self) -> str:
        quoted = [part for part in self.parts if part.page != CONTEXTS.name]
        more = f" and {len(quoted) - 1} more" if len(quoted) > 1 else ""
        return f"{(quoted or self.parts)[0]}{more}"


def blocks_with(page_name: str, words: str) -> list[Block]:
    pages = (page for page in MANUAL if Path(page.name).name == page_name)
    return [block for page in pages for block in page.blocks if words in block.code]


def fill_holes(context: Block) -> Program:
    parts = [replace(context, code="")]
    for number, line in enumerate(context.code.splitlines(True), context.line):
        if hole := HOLE.fullmatch(line):
            found = blocks_with(hole["page"], hole["words"])
            if len(found) != 1:
                fault = f"{context.page}:{number}: {len(found)} blocks fit {line}"
                return Program([context], fault)
            parts += [found[0], replace(context, line=number + 1, code="")]
        else:
            parts[-1] = replace(parts[-1], code=parts[-1].code + line)
    return Program(parts)


def all_programs() -> list[Program]:
    """Every block of the manual is in one, except the files that others use."""
    programs = [fill_holes(c) for c in CONTEXTS.blocks if not c.option("file")]
    in_context = {part for program in programs for part in program.parts}
    for page in MANUAL:
        rest = [b for b in page.blocks if b not in in_context and not b.option("file")]
        sessions = [
            [block for block in rest if block.language == language] for language in ("console", "python")
        ]
        programs += [Program(session) for session in sessions if session]
        programs += [Program([b]) for b in rest if not any(b in s for s in sessions)]
    return programs
