"""Compiles and runs the code in the manual. contexts.md gives the rules."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import pytest
from pages import BUILD, MANUAL, ROOT, Block, Page
from snippets import CONTEXTS, Program, all_programs

import okl

FIGURE = r"\d+(?:[.,]\d+)*(?:e[-+]\d+)?|(?<= )-(?= )"  # A table has - for none.

# What pkg-config would say of an installed tree: folders of headers, and libraries.
PACKAGES = {
    "okl": ([ROOT / "include"], ["lib/libokl.so"]),
    "okl-fortran": ([BUILD / "lib/fortran/okl"], ["lib/fortran/okl/libokl_fortran.so"]),
    "occa": (
        [ROOT / "include", BUILD / "lib/fortran"],
        ["lib/occa/libocca.so.0", "lib/fortran/libocca_fortran.so", "lib/libokl.so"],
    ),
}

# A fragment seldom tests its statuses, so this follows each one.
EXPECT_SUCCESS = """
#include <okl.h>
#include <stdio.h>
#include <stdlib.h>
static inline void expect_success(const char *place) {
  if (*okl_error_message()) printf("%s: %s\\n", place, okl_error_message()), exit(1);
}
"""


@pytest.fixture(autouse=True)
def user_shell(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """An empty working folder, and the build in the place of an installed tree."""
    for name, (headers, libraries) in PACKAGES.items():
        paths = [BUILD / name for name in libraries if (BUILD / name).exists()]
        includes = shlex.join(f"-I{folder}" for folder in headers)
        links = shlex.join(w for p in paths for w in (str(p), f"-Wl,-rpath,{p.parent}"))
        (tmp_path / f"{name}.pc").write_text(
            f"Name:\nDescription:\nVersion:\nCflags: {includes}\nLibs: {links}\n"
        )
    for name in ("bench", "editors", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "build").symlink_to(BUILD)
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("OKL_", "OCCA_")) and name != "OCCA_CACHE_DIR":
            monkeypatch.delenv(name)
    monkeypatch.setenv("PKG_CONFIG_PATH", str(tmp_path))
    monkeypatch.setenv("PATH", str(BUILD / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("OKL_MODE", "Serial")


def fail(place: object, why: str) -> NoReturn:
    pytest.fail(f"{place}: {why}", pytrace=False)


def shell(place: object, command: str, may_fail: bool = False) -> str:
    result = subprocess.run(
        ["bash", "-e", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if result.returncode and not may_fail:
        fail(place, f"{command}\nexits with {result.returncode}:\n{result.stdout}")
    return result.stdout


def write_file(block: Block) -> None:
    if name := block.option("file"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(block.code, encoding="utf-8")


def save(program: Program, name: str, after_fragment: str = "") -> str:
    """Writes and returns the source, marked so that messages name the pages' lines."""
    source = ""
    for part in program.parts:
        source += f'#line {part.line} "{part.page}"\n{part.code}'
        if part.page != CONTEXTS.name and len(program.parts) > 1:
            source += after_fragment.format(part)
    Path(name).write_text(source, encoding="utf-8")
    return source


def compile_and_run(program: Program, compiler: str, packages: str) -> None:
    flags = f"$(pkg-config --cflags --libs {packages}) -lm"
    shell(program, f"{compiler} -Wall -Werror -Wno-unused {flags} -o program")
    shell(program, "./program")


def check_c(program: Program) -> None:
    """C or C++ if it has a main function, and otherwise OKL."""
    if not any("int main(" in part.code for part in program.parts):
        return check_okl(program)
    suffix = program.parts[0].language
    compiler = {"c": "cc -std=c11", "cpp": "c++ -std=c++17"}[suffix]
    save(program, f"program.{suffix}", 'expect_success("{}");\n')
    Path("expect.h").write_text(EXPECT_SUCCESS)
    compile_and_run(program, f"{compiler} -include expect.h program.{suffix}", "occa")


def check_okl(program: Program) -> None:
    kernels = re.findall(r"@kernel void (\w+)", save(program, "program.okl"))
    if not kernels:
        fail(program, f"no kernel and no main; add a context to {CONTEXTS.name}")
    shell(program, "okl check --werror program.okl")
    shell(program, f"okl compile program.okl {' '.join(kernels)}")


def check_fortran(program: Program) -> None:
    if not (BUILD / "lib/fortran/okl/okl.mod").exists():
        pytest.skip(f"{program}: this build has no Fortran modules")
    save(program, "program.F90")
    compiler = "gfortran -ffree-line-length-none program.F90"
    compile_and_run(program, compiler, "okl-fortran occa")


def check_python(program: Program) -> None:
    okl.set_default_device("cpu")
    names: dict[str, object] = {}
    for part in program.parts:
        source = "\n" * (part.line - 1) + part.code
        exec(compile(source, ROOT / part.page, "exec"), names)  # noqa: S102


def is_shown(printed: str, shown: str) -> bool:
    pattern = ".*".join(re.escape(piece) for piece in re.split(r"\.\.\.\n?", shown))
    return bool(re.fullmatch(pattern, printed, re.DOTALL))


def is_shown_roughly(printed: str, shown: str) -> bool:
    def lines(text: str) -> list[str]:
        return [" ".join(re.sub(FIGURE, "0", s).split()) for s in text.splitlines()]

    return all(any(is_shown(p, s) for p in lines(printed)) for s in lines(shown))


def check_console(program: Program) -> None:
    page = next(page for page in MANUAL if page.name == program.parts[0].page)
    for block in page.blocks:
        write_file(block)
        if block not in program.parts:
            continue
        if not block.code.startswith("$ "):
            fail(block, "a console block starts with '$ ' and a command")
        fits = is_shown_roughly if "varies" in block.options else is_shown
        for step in re.split(r"(?m)^\$ ", block.code)[1:]:
            command, shown = re.split(r"(?<!\\)\n", step, maxsplit=1)
            printed = shell(block, command, may_fail="error" in shown)
            if not fits(printed, shown):
                fail(block, f"{command}\nprints:\n{printed}\nand not:\n{shown}")


def check_shell(program: Program) -> None:
    """A context is run. A page's own commands install, delete or need a cluster."""
    Path("program.sh").write_text("".join(part.code for part in program.parts))
    is_context = program.parts[0].page == CONTEXTS.name
    shell(program, "bash -e program.sh" if is_context else "bash -n program.sh")


def check_properties(program: Program) -> None:
    properties = shlex.quote(program.parts[0].code)
    shell(program, f"okl check --werror -k {properties} axpy.okl")


def check_json(program: Program) -> None:
    for line in program.parts[0].code.splitlines():
        json.loads(line)


CHECKS: dict[str, Callable[[Program], None]] = {
    "c": check_c,
    "console": check_console,
    "cpp": check_c,
    "fortran": check_fortran,
    "js": check_properties,
    "json": check_json,
    "python": check_python,
    "sh": check_shell,
}


@pytest.mark.parametrize("program", all_programs(), ids=str)
def test_code_works(program: Program) -> None:
    first = program.parts[0]
    if program.fault:
        pytest.fail(program.fault, pytrace=False)
    if first.language == "text":
        pytest.skip(f"{first} is text, which nothing runs")
    if first.language not in CHECKS:
        fail(first, f"no check for '{first.language}'; see {CONTEXTS.name}")
    if first.option("needs") and not shutil.which(first.option("needs")):
        pytest.skip(f"{program} needs {first.option('needs')}")
    for block in CONTEXTS.blocks:
        write_file(block)
    CHECKS[first.language](program)


@pytest.mark.parametrize("page", [*MANUAL, CONTEXTS], ids=lambda page: page.name)
def test_each_file_is_used(page: Page) -> None:
    for file in (block for block in page.blocks if block.option("file")):
        users = [block for block in page.blocks if block.line > file.line]
        if page is CONTEXTS:
            users = [block for other in [page, *MANUAL] for block in other.blocks]
        if not any(Path(file.option("file")).name in user.code for user in users):
            fail(file, "no later block names this file, so nothing checks it")
