"""`update` against Thot, and translating after 100,000 updates.

Needs `cargo build --release --example post_edit`, and THOT_BIN: the `bin` directory of a virtual
environment with `sil-machine[thot]`. The first run trains the models.
"""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from statistics import correlation, median, quantiles
from typing import Any

from harness import (
    DATA,
    POLYSEME,
    Argument,
    copy_uncompressed,
    find_peer_program,
    get_work_directory,
    measure_command,
)
from sacrebleu import corpus_bleu, corpus_chrf, sentence_chrf

POST_EDIT = POLYSEME.parent / "examples" / "post_edit"
THOT_SCRIPT = Path(__file__).parent / "peers" / "thot_post_edit.py"
EUROPARL_PAIR_COUNT = 5_000
UPDATE_COUNT = 100_000

Record = dict[str, Any]


def get_localization_pair(split: str) -> list[Path]:
    return [DATA / "localization" / f"{split}.{language}" for language in ("en", "sw")]


def slice_europarl(split: str, start: int, count: int) -> list[Path]:
    """Returns files of the pairs `start..start + count`, without those that have an empty side."""
    directory = get_work_directory("updates")
    paths = [directory / f"{split}-{start}-{count}.{language}" for language in ("fr", "en")]
    if not paths[1].exists():
        sides = []
        for path in paths:
            source = next((DATA / "europarl").glob(f"{split}{path.suffix}*"))
            sides.append(copy_uncompressed(source, path, start + count).read_bytes().splitlines())
        pairs = [pair for pair in zip(*sides, strict=True) if all(map(bytes.strip, pair))][start:]
        for side, path in enumerate(paths):
            path.write_bytes(b"".join(pair[side] + b"\n" for pair in pairs))
    return paths


def copy_trained_model(name: str, corpus: Sequence[Path], dev: Sequence[Path] = ()) -> Path:
    """Returns a new copy of the model `name`, which is trained and tuned unless it exists."""
    model = get_work_directory("updates") / name
    if not model.exists():
        measure_command([POLYSEME, "train", *corpus, "-o", model])
        if dev:
            measure_command([POLYSEME, "tune", model, *dev])
    copy = model.with_name(f"{name}-updated")
    shutil.rmtree(copy, ignore_errors=True)
    return shutil.copytree(model, copy)


def read_records(command: Sequence[Argument]) -> list[Record]:
    output = get_work_directory("updates") / "output.jsonl"
    measure_command(command, stdout=output)
    return [json.loads(line) for line in output.read_bytes().splitlines() if line.startswith(b"{")]


def run_thot(name: str, corpus: Sequence[Path], command: str, *paths: Path) -> list[Record]:
    # Resolving the link `python` itself would leave the virtual environment.
    python = find_peer_program("THOT_BIN", "activate").with_name("python")
    model = get_work_directory("updates") / f"thot-{name}"
    if not (model / "tm").exists():
        shutil.rmtree(model, ignore_errors=True)
        training_command = "train" if command == "post-edit" else "train-untuned"
        measure_command([python, THOT_SCRIPT, training_command, model, *corpus])
    return read_records([python, THOT_SCRIPT, command, model, *paths])


def print_latencies(case: str, thot: list[Record], polyseme: list[Record]) -> None:
    sides = [[record["update_ms"] for record in records] for records in (thot, polyseme)]
    medians = [median(times) for times in sides]
    tails = [quantiles(times, n=100)[98] for times in sides]
    for name, (peer_time, time) in {"median": medians, "99th percentile": tails}.items():
        print(
            f"| {case}, {name} | {peer_time:.2f} ms | {time:.2f} ms | {peer_time / time:.1f} | |",
            flush=True,
        )


def compare_post_editing() -> None:
    train, dev, stream = map(get_localization_pair, ("train", "dev", "stream"))
    model = copy_trained_model("localization", train, dev)
    measure_command([POLYSEME, "update", model, *dev])
    polyseme = read_records([POST_EDIT, model, *stream])
    thot = run_thot("localization", train, "post-edit", *dev, *stream)[-len(polyseme) :]
    print_latencies("Update, localisation", thot, polyseme)

    references = stream[1].read_text().lower().splitlines()
    outputs = [[record["translation"].lower() for record in side] for side in (thot, polyseme)]
    scores = [
        " / ".join(
            f"{score(lines, [references]).score:.2f}" for score in (corpus_bleu, corpus_chrf)
        )
        for lines in outputs
    ]
    pairs = zip(outputs[1], references, strict=True)
    pearson = correlation(
        [record["confidence"] for record in polyseme],
        [sentence_chrf(line, [reference]).score for line, reference in pairs],
    )
    note = f"confidence and sentence chrF correlate at {pearson:.3f}"
    print(f"| Post-editing, BLEU / chrF | {scores[0]} | {scores[1]} | | {note} |", flush=True)


def compare_europarl_updates() -> None:
    train, stream = slice_europarl("train", 0, EUROPARL_PAIR_COUNT), slice_europarl("dev", 0, 200)
    polyseme = read_records([POST_EDIT, copy_trained_model("europarl-small", train), *stream])
    print_latencies("Update, Europarl", run_thot("europarl", train, "learn", *stream), polyseme)


def measure_large_memory() -> None:
    """The "peer" is the same model before the updates."""
    model = copy_trained_model("europarl", slice_europarl("train", 0, 50_000))
    inputs = {"first sentence": 1, "1,000 sentences": 1_000}
    cases = [(sense, name) for sense in ("psd", "none") for name in inputs]

    def measure_cases() -> list[float]:
        times = []
        for sense, name in cases:
            command: list[Argument] = [POLYSEME, "translate", model, "--sense", sense]
            source = slice_europarl("test", 0, inputs[name])[0]
            times.append(measure_command([*command, "--threads", 1], source, run_count=2))
        return [time.wall_seconds for time in times]

    times_before = measure_cases()
    updates = slice_europarl("train", 200_000, UPDATE_COUNT)
    note = (
        f"updating took {measure_command([POLYSEME, 'update', model, *updates]).wall_seconds:.0f} s"
    )
    for (sense, name), before, after in zip(cases, times_before, measure_cases(), strict=True):
        print(
            f"| {UPDATE_COUNT:,} updates, {sense}, {name} | {before:.2f} s | {after:.2f} s "
            f"| {after / before:.2f} times as long | {note} |",
            flush=True,
        )


CASES = {
    "localization": compare_post_editing,
    "europarl": compare_europarl_updates,
    "large": measure_large_memory,
}
