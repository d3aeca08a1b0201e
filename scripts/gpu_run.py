#!/usr/bin/env python3
"""Tests and times libokl on this machine's GPU, from the pack that scripts/gpu-pack made."""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

PACK = Path(__file__).resolve().parent
PREFIX = PACK / "prefix"
SHARED = PACK / "shared"
ELEMENT_BYTES = {"f32": 4, "i32": 4, "f64": 8}
CASES_PER_JOB = 12
KERNELS_PER_JOB = 50
CHECKS_SHARE = 0.6  # Of the time, so that slow checks cannot starve the timings.

Command = Sequence[str | Path]


class Skipped(Exception):
    """A step cannot run here."""


@dataclass
class Outcome:
    passed: bool
    output: str


@dataclass
class Trial:
    options: argparse.Namespace
    scratch: Path
    pool: ThreadPoolExecutor
    deadline: float

    def environment(self, libraries: Sequence[Path]) -> dict[str, str]:
        folders = [*libraries, *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
        return {
            **os.environ,
            "PACK": str(PACK),
            "OCCA_DIR": str(PACK / "occa"),  # OCCA compiles its launchers against its own headers.
            "OCCA_INSTALL_DIR": str(PACK / "occa"),
            "TEST_MODES": self.options.mode,
            "OCCA_CACHE_DIR": str(self.scratch / "cache"),
            "LD_LIBRARY_PATH": ":".join(map(str, folders)),
            "PYTHONUNBUFFERED": "1",
        }

    def run(self, command: Command, libraries: Sequence[Path] = (PREFIX / "lib",)) -> Outcome:
        """Runs a command in the folder of the logs, and stops it and its children at the deadline."""
        seconds = self.deadline - time.monotonic()
        if seconds <= 0:
            return Outcome(False, "FAIL: no time was left to start this\n")
        with subprocess.Popen(
            command,
            cwd=self.options.logs,
            env=self.environment(libraries),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                output = process.communicate(timeout=seconds)[0]
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                output = process.communicate()[0] + "FAIL: stopped at the deadline\n"
            return Outcome(process.returncode == 0, output)

    def run_all(self, commands: Sequence[Command]) -> Outcome:
        return together(list(self.pool.map(self.run, commands)))


def together(outcomes: Sequence[Outcome]) -> Outcome:
    return Outcome(all(o.passed for o in outcomes), "".join(o.output for o in outcomes))


def packed(path: Path) -> Path:
    if not path.exists():
        raise Skipped(f"the pack has no {path.relative_to(PACK)}")
    return path


def case_commands(trial: Trial) -> list[Command]:
    cases = sorted(packed(SHARED / "cases").glob("*/*.okl"))
    runner: Command = [
        sys.executable,
        SHARED / "cases/run",
        "--prefix",
        PREFIX,
        "--modes",
        trial.options.mode,
    ]
    jobs = -(-len(cases) // CASES_PER_JOB)
    return [[*runner, *cases[job::jobs]] for job in range(jobs)]


def random_commands(trial: Trial, count: int) -> list[Command]:
    program: Command = [PREFIX / "tests/random/random-kernels", "--device", f"mode: '{trial.options.mode}'"]
    return [
        [*program, "--first", str(1 + done), "--count", str(min(KERNELS_PER_JOB, count - done))]
        for done in range(0, count, KERNELS_PER_JOB)
    ]


def sanitized(trial: Trial, tool: str, commands: Sequence[Command]) -> Outcome:
    sanitizer = shutil.which("compute-sanitizer")
    if not sanitizer or trial.options.mode != "CUDA":
        raise Skipped("this needs CUDA and compute-sanitizer")
    wrapper = [sanitizer, "--tool", tool, "--target-processes", "all", "--error-exitcode", "1"]
    outcome = trial.run_all([[*wrapper, *command] for command in commands])
    faults = re.search(r"SUMMARY: [1-9]", outcome.output)
    return Outcome(outcome.passed and not faults, outcome.output)


def compare(trial: Trial, what: str, kernels: Sequence[Path]) -> Outcome:
    sides: Command = ["--ours", PREFIX, "--peer", packed(PACK / "occa"), "--mode", trial.options.mode]
    method = ["--rounds", str(trial.options.rounds), "--seconds", "0.1"]
    # Each side must find its own libocca, so neither is put on the loader's path.
    return trial.run([sys.executable, packed(SHARED / "bench/compare"), what, *sides, *method, *kernels], [])


def compare_runs(trial: Trial, kernels: Sequence[Path]) -> Outcome:
    """A comparison ends at the first kernel that fails, so the kernels after that get another."""
    outcome = compare(trial, "run", kernels)
    rest = [kernel for kernel in kernels if f"\n{kernel.stem} large " not in outcome.output][1:]
    return together([outcome, compare_runs(trial, rest)]) if rest else outcome


def array_bytes(kernel: Path) -> int:
    """What the kernel's large problem must move at least: each of its arrays, once."""
    line = re.findall(r"^// large: (.*)$", kernel.read_text(), re.MULTILINE)[0]
    return sum(ELEMENT_BYTES[kind] * int(count) for kind, count in re.findall(r"\.(\w+):(\d+)", line))


def roofline_table(timings: str, kernels: Sequence[Path], roofline: float) -> str:
    table = f"{'large problem':28}{'MB':>11}{'GB/s':>11}  of the roofline (over 100%: served by a cache)\n"
    for kernel in kernels:
        if row := re.search(rf"^{kernel.stem} large .* (\S+) +\S+$", timings, re.MULTILINE):
            moved = array_bytes(kernel)
            speed = moved / float(row[1]) / 1e3
            table += f"{kernel.stem:28}{moved / 1e6:11.1f}{speed:11.1f}{speed / roofline:9.0%}\n"
    return table


def benchmark(trial: Trial, folder: Path) -> Outcome:
    kernels = sorted(packed(folder).glob("*.okl"))
    timings = compare_runs(trial, kernels)
    bandwidth = trial.run([PREFIX / "bench/bandwidth", trial.options.mode])
    roofline = re.search(r"^roofline (\S+)", bandwidth.output, re.MULTILINE)
    table = roofline_table(timings.output, kernels, float(roofline[1])) if roofline else ""
    return together([timings, bandwidth, Outcome(True, table)])


def step_info(trial: Trial) -> Outcome:
    """the devices and compilers"""
    return trial.run([PREFIX / "bin/okl", "info"])


def step_tests(trial: Trial) -> Outcome:
    """the test suite"""
    choice = ["--filter", trial.options.filter] if trial.options.filter else []
    command: Command = [PREFIX / "tests/all-topics", f"--jobs={trial.options.jobs}", *choice]
    return trial.run(command, [PREFIX / "lib", PACK / "test-libraries"])


def step_cases(trial: Trial) -> Outcome:
    """the shared cases"""
    return trial.run_all(case_commands(trial))


def step_random(trial: Trial) -> Outcome:
    """random kernels, bit for bit against plain C"""
    return trial.run_all(random_commands(trial, trial.options.kernels))


def step_memcheck(trial: Trial) -> Outcome:
    """the shared cases and some random kernels, under compute-sanitizer"""
    cases = case_commands(trial) if (SHARED / "cases").exists() else []
    return sanitized(trial, "memcheck", [*random_commands(trial, KERNELS_PER_JOB), *cases])


def step_racecheck(trial: Trial) -> Outcome:
    """the shared cases, under compute-sanitizer"""
    return sanitized(trial, "racecheck", case_commands(trial))


def step_launch(trial: Trial) -> Outcome:
    """the cost of a launch beside a bare cuLaunchKernel"""
    if trial.options.mode != "CUDA":
        raise Skipped("this needs CUDA")
    return trial.run([PREFIX / "bench/cuda-launch"])


def step_gemm(trial: Trial) -> Outcome:
    """the values and speed of @mma beside cuBLAS"""
    if trial.options.mode != "CUDA":
        raise Skipped("this needs CUDA")
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    command: Command = [PREFIX / "bench/gemm-speed", "CUDA", "1100", "4096"]
    return trial.run(command, [PREFIX / "lib", toolkit / "lib64"])


def step_bench(trial: Trial) -> Outcome:
    """the shared benchmark beside OCCA, with shares of the memory roofline"""
    return benchmark(trial, SHARED / "bench/kernels")


def step_build(trial: Trial) -> Outcome:
    """the time to a first result beside OCCA, cold and warm"""
    return compare(trial, "build", sorted((SHARED / "bench/kernels").glob("*.okl")))


def step_more(trial: Trial) -> Outcome:
    """like bench, with the project's own kernels; only on request"""
    return benchmark(trial, PACK / "source/bench/kernels")


Step = Callable[[Trial], Outcome]
# Checks share the GPU. Each timing then has it to itself.
CHECKS: list[Step] = [step_info, step_tests, step_cases, step_random, step_memcheck, step_racecheck]
TIMINGS: list[Step] = [step_launch, step_gemm, step_bench, step_build, step_more]


def name_of(step: Step) -> str:
    return step.__name__.removeprefix("step_")


def perform(trial: Trial, step: Step) -> bool:
    """Runs a step, adds its output to its kind's log, and shows the end of it."""
    started = time.monotonic()
    try:
        outcome = step(trial)
        verdict = "passed" if outcome.passed else "FAILED"
    except Skipped as reason:
        outcome, verdict = Outcome(True, ""), f"skipped, as {reason},"
    heading = f"==== {name_of(step)}: {verdict} after {time.monotonic() - started:.0f} s\n"
    is_timing = step in TIMINGS
    with (trial.options.logs / ("timings.log" if is_timing else "checks.log")).open("a") as log:
        log.write(heading + outcome.output)
    shown = 50 if is_timing or step is step_info else 3 if outcome.passed else 15
    print(
        heading + "".join(line[:200] + "\n" for line in outcome.output.splitlines()[-shown:]),
        end="",
        flush=True,
    )
    return outcome.passed


def require_device(trial: Trial) -> None:
    """Without one, every step would fail, and at length."""
    if trial.options.mode not in trial.run([PREFIX / "bin/okl", "modes"]).output.split():
        sys.exit(f"{step_info(trial).output}\nThere is no {trial.options.mode} device, so no step is run.")


def read_options() -> argparse.Namespace:
    steps = {name_of(step): step.__doc__ for step in CHECKS + TIMINGS}
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="steps:\n" + "\n".join(f"  {name:11}{about}" for name, about in steps.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("steps", nargs="*", metavar="STEP", help="all but 'more' unless given")
    parser.add_argument(
        "--logs", type=Path, default=Path("logs"), help="folder for the logs and failing kernels"
    )
    parser.add_argument("--mode", default="CUDA", choices=["CUDA", "HIP", "OpenCL"])
    parser.add_argument("--seconds", type=int, default=480, help="for all steps together (%(default)s)")
    parser.add_argument("--jobs", type=int, default=max(1, len(os.sched_getaffinity(0)) // 2))
    parser.add_argument("--kernels", type=int, default=400, help="random ones (%(default)s)")
    parser.add_argument("--rounds", type=int, default=1, help="of each comparison with OCCA (%(default)s)")
    parser.add_argument("--filter", help="of the tests, such as 'gpu_devices/*'")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.steps if name not in steps]:
        parser.error(f"unknown step '{unknown[0]}'; the steps are {', '.join(steps)}")
    options.steps = options.steps or [name for name in steps if name != "more"]
    options.logs = options.logs.resolve()
    return options


def main() -> int:
    options = read_options()
    options.logs.mkdir(parents=True, exist_ok=True)
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    os.environ["PATH"] += f":{toolkit / 'bin'}"
    checks, timings = ([s for s in steps if name_of(s) in options.steps] for steps in (CHECKS, TIMINGS))
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        started = time.monotonic()
        share = CHECKS_SHARE if timings else 1
        trial = Trial(options, Path(scratch), pool, started + share * options.seconds)
        require_device(trial)
        with ThreadPoolExecutor(len(CHECKS)) as starter:
            passed = list(starter.map(lambda step: perform(trial, step), checks))
        trial.deadline = started + options.seconds
        passed += [perform(trial, step) for step in timings]
    failed = [name_of(step) for step, is_good in zip(checks + timings, passed) if not is_good]
    print(
        f"Failed: {', '.join(failed)}." if failed else "No step failed.", f"The logs are in {options.logs}."
    )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
