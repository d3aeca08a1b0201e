"""Prints a man page, filling its template from the program's --help.

Usage: fill_page.py TEMPLATE PROGRAM VERSION
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

# In help, a row is a term and its meaning, which may go on in lines that are indented further.
ROW = re.compile(r" {2,6}(\S.*?) {2,}(\S.*)")


def help_of(*words: str) -> list[str]:
    text = subprocess.check_output([*words, "--help"], text=True)
    return re.sub(r"\n {7,}", " ", text).splitlines()


def escaped(text: str) -> str:
    for plain, escape in ("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"):
        text = text.replace(plain, escape)
    return r"\&" + text


def styled(term: str) -> str:
    """What is typed as it stands is bold, and a PLACEHOLDER is in italics."""
    parts = re.split(r"((?<!-)\b[A-Z]{2,}\b|[][,]|\.\.\.)", term)
    fonts = ["B" if i % 2 == 0 else "I" if part.isupper() else "R" for i, part in enumerate(parts)]
    return "".join(rf"\f{font}{escaped(part)}" for font, part in zip(fonts, parts) if part) + r"\fR"


def synopsis(lines: list[str]) -> str:
    return styled(lines[0].partition("Usage: ")[2])


def description(lines: list[str]) -> str:
    page = []
    for line in lines[1:]:
        if row := ROW.fullmatch(line):
            page += [".TP", styled(row[1]), escaped(row[2])]
        else:
            page.append(escaped(line) if line else ".PP")
    return "\n".join(page).replace(".PP\n.TP", ".TP")


def command(program: str, name: str) -> str:
    lines = [line for line in help_of(program, name) if "-h, --help" not in line]
    return f".SS\n{synopsis(lines)}\n{description(lines)}"


def commands(program: str) -> str:
    return "\n".join(command(program, row[1]) for row in map(ROW.fullmatch, help_of(program)) if row)


def main(template: str, program: str, version: str) -> None:
    parts: dict[str, Callable[[], str]] = {
        "version": lambda: version,
        "synopsis": lambda: synopsis(help_of(program)),
        "description": lambda: description(help_of(program)),
        "commands": lambda: commands(program),
    }
    print(re.sub(r"@(\w+)@", lambda name: parts[name[1]](), Path(template).read_text()), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
