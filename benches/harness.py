"""Measures Polyseme and its peers (the programs it is compared with), and prints table rows."""

import lzma
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared" / "data"
POLYSEME = Path(os.environ.get("POLYSEME", ROOT / "target" / "release" / "polyseme"))
# Caches prepared inputs between runs.
WORK_DIRECTORY = Path(os.environ.get("BENCH_DIR", ROOT / "target" / "bench"))

Argument = str | Path | int


@dataclass(frozen=True)
class Measurement:
    """Wall time, peak resident memory and CPU time of one process or a sequence of them."""

    wall_seconds: float
    peak_megabytes: float
    cpu_seconds: float

    def __add__(self, other: "Measurement") -> "Measurement":
        peak_megabytes = max(self.peak_megabytes, other.peak_megabytes)
        return Measurement(
            self.wall_seconds + other.wall_seconds,
            peak_megabytes,
            self.cpu_seconds + other.cpu_seconds,
        )


def find_peer_program(environment_variable: str, name: str) -> Path:
    """Returns `name` in the directory that `environment_variable`, such as MOSES_BIN, names."""
    path = Path(os.environ.get(environment_variable, "")) / name
    if environment_variable not in os.environ or not path.exists():
        sys.exit(f"set {environment_variable} to a directory in which {name} exists")
    return path.resolve()


def get_work_directory(name: str) -> Path:
    directory = WORK_DIRECTORY / name
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def copy_uncompressed(source: Path, destination: Path, line_count: int | None = None) -> Path:
    """Copies the first `line_count` lines of a plain or xz file, unless `destination` exists."""
    if not destination.exists():
        open_file = lzma.open if source.suffix == ".xz" else open
        with open_file(source, "rb") as input_file, destination.open("wb") as output_file:
            output_file.writelines(islice(input_file, line_count))
    return destination


def measure_command(
    command: Iterable[Argument],
    stdin: Path | None = None,
    stdout: Path | None = None,
    cwd: Path | None = None,
    run_count: int = 1,
) -> Measurement:
    """Returns the fastest of `run_count` runs. If one fails, prints its stderr and exits."""
    arguments = [str(argument) for argument in command]
    log_path = get_work_directory(".") / f"stderr-{os.getpid()}"
    measurements = []
    for _ in range(run_count):
        with ExitStack() as stack:
            start = time.perf_counter()
            process = subprocess.Popen(
                arguments,
                stdin=stack.enter_context(open(stdin or os.devnull, "rb")),
                stdout=stack.enter_context(open(stdout or os.devnull, "wb")),
                stderr=stack.enter_context(log_path.open("wb")),
                cwd=cwd,
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall_seconds = time.perf_counter() - start
            measurements.append(
                Measurement(wall_seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)
            )
        if status != 0:
            with log_path.open(errors="replace") as log_file:
                shutil.copyfileobj(log_file, sys.stderr)
            sys.exit(f"command failed: {' '.join(arguments)}")
    log_path.unlink()
    return min(measurements, key=lambda measurement: measurement.wall_seconds)


def compute_speedup(baseline: Measurement, candidate: Measurement) -> float:
    return baseline.wall_seconds / candidate.wall_seconds


def print_comparison(case: str, peer: Measurement, polyseme: Measurement, note: str = "") -> None:
    print(
        f"| {case} | {peer.wall_seconds:.2f} s, {peer.peak_megabytes:.0f} MB "
        f"| {polyseme.wall_seconds:.3f} s, {polyseme.peak_megabytes:.0f} MB "
        f"| {compute_speedup(peer, polyseme):.1f} | {note} |",
        flush=True,
    )
