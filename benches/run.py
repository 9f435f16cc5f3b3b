#!/usr/bin/env python3
"""Runs benchmarks by name: `benches/run.py [TOPIC[:CASE] ...]`. With no name, runs them all.

A topic is a module in this directory. Its `CASES` maps each case's name to a function.
docs/performance.md lists their requirements.
"""

import argparse
import importlib
import sys
from collections.abc import Callable
from pathlib import Path

from harness import DATA, POLYSEME

TOPICS = sorted(
    path.stem for path in Path(__file__).parent.glob("*.py") if "\nCASES" in path.read_text()
)


def find_cases(name: str) -> list[Callable[[], object]]:
    topic, _, case_name = name.partition(":")
    if topic not in TOPICS:
        sys.exit(f"unknown topic `{topic}`; expected one of: {', '.join(TOPICS)}")
    cases = importlib.import_module(topic).CASES
    if case_name and case_name not in cases:
        sys.exit(f"unknown case `{name}`; expected one of: {', '.join(cases)}")
    return [cases[case_name]] if case_name else list(cases.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=TOPICS, help=", ".join(TOPICS))
    cases = [case for name in parser.parse_args().names for case in find_cases(name)]
    if not POLYSEME.exists():
        sys.exit(f"{POLYSEME} is missing; run `cargo build --release`, or set POLYSEME")
    if not DATA.exists():
        sys.exit(f"{DATA} is missing; the benchmarks read their data from there")
    print("| Case | Peer | Polyseme | Ratio | Note |\n|---|---|---|---|---|", flush=True)
    for case in cases:
        case()


if __name__ == "__main__":
    main()
