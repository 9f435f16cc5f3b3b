"""`train` against the Moses pipeline, and its scaling and quality on raw text."""

import json
import os
import shutil
from pathlib import Path

from harness import (
    DATA,
    POLYSEME,
    Argument,
    Measurement,
    compute_speedup,
    copy_uncompressed,
    find_peer_program,
    get_work_directory,
    measure_command,
    print_comparison,
)

from align import compare_aligners


def measure_training(source: Path, target: Path, model: Path, *flags: Argument) -> Measurement:
    """Deletes `model` and its staging directory first, so that no stage is resumed."""
    for directory in (model, model.with_name(f"{model.name}.partial")):
        shutil.rmtree(directory, ignore_errors=True)
    return measure_command([POLYSEME, "train", source, target, "-o", model, *flags])


def build_kenlm_model(text: Path, binary: Path) -> Measurement:
    arpa = binary.with_suffix(".arpa")
    lmplz = find_peer_program("KENLM_BIN", "lmplz")
    flags: list[Argument] = ["-o", 5, "-S", "4G", "--discount_fallback", "-T", binary.parent]
    measurement = measure_command([lmplz, *flags], stdin=text, stdout=arpa)
    measurement += measure_command([find_peer_program("KENLM_BIN", "build_binary"), arpa, binary])
    arpa.unlink()
    return measurement


def build_moses_tables(directory: Path, language_model: Path) -> Measurement:
    """Runs train-model.perl from step 4, on the corpus and alignments in `directory`."""
    shutil.rmtree(directory / "moses", ignore_errors=True)
    (directory / "moses" / "model").mkdir(parents=True)
    return measure_command(
        [
            *("perl", find_peer_program("MOSES_BIN", "../scripts/training/train-model.perl")),
            *("--first-step", 4, "--root-dir", directory / "moses"),
            *("--corpus", directory / "train"),
            *("--f", "fr", "--e", "en", "--alignment-file", directory / "train"),
            *("--alignment", "align", "--reordering", "msd-bidirectional-fe"),
            *("--score-options", "--GoodTuring", "--lm", f"0:5:{language_model}:8"),
            *("--cores", len(os.sched_getaffinity(0)), "--parallel", "--sort-buffer-size", "2G"),
        ]
    )


def compare_pipelines(pair_count: int) -> None:
    directory = get_work_directory(f"train-{pair_count}")
    source, target, alignment_path = (
        copy_uncompressed(
            DATA / "europarl-200k" / f"train.{suffix}.xz", directory / f"train.{suffix}", pair_count
        )
        for suffix in ("fr", "en", "align")
    )
    baseline_flags = ("--tokenized", "--classifier", "none", "--full")
    full_training = measure_training(source, target, directory / "model", *baseline_flags)
    phrase_flags: list[Argument] = [*baseline_flags, "--alignment", alignment_path, "--lm-order", 1]
    phrase_stage = measure_training(source, target, directory / "model", *phrase_flags)
    peer_alignment = compare_aligners(source, target)
    peer_lm = build_kenlm_model(target, directory / "lm.probing")
    peer_tables = build_moses_tables(directory, directory / "lm.probing")
    note = "Polyseme also reads the corpus and builds a 1-gram model"
    print_comparison(
        f"phrase stage of `train`, {pair_count:,} pairs", peer_tables, phrase_stage, note
    )
    note = ", ".join(
        f"{measurement.wall_seconds:.0f} s"
        for measurement in (peer_alignment, peer_lm, peer_tables)
    )
    print_comparison(
        f"`train`, {pair_count:,} pairs",
        peer_alignment + peer_lm + peer_tables,
        full_training,
        f"peer: {note}",
    )


def evaluate_untuned_model(model: Path) -> str:
    """Returns sacrebleu's uncased and cased BLEU on the raw test set, as text."""
    output, score_path = model.with_suffix(".out"), model.with_suffix(".json")
    measure_command([POLYSEME, "translate", model, DATA / "europarl" / "test.fr"], stdout=output)
    scores = []
    for flags in (["--lowercase"], []):
        reference = DATA / "europarl" / "test.en"
        measure_command(
            ["sacrebleu", reference, "-i", output, "-b", "-w", 2, *flags], stdout=score_path
        )
        scores.append(json.loads(score_path.read_text()))
    return f"BLEU {scores[0]:.2f}, cased {scores[1]:.2f}"


def benchmark_raw_text(pair_count: int, *flags: Argument) -> Measurement:
    directory = get_work_directory(f"train-raw-{pair_count}")
    source, target = (
        copy_uncompressed(
            DATA / "europarl" / f"train.{suffix}.xz", directory / f"train.{suffix}", pair_count
        )
        for suffix in ("fr", "en")
    )
    model = directory / "model"
    measurement = measure_training(source, target, model, "--memory", "8G", *flags)
    model_megabytes = sum(file.stat().st_size for file in model.iterdir()) / 1e6
    case = " ".join(["train", *map(str, flags)])
    print(
        f"| `{case}`, {pair_count:,} raw pairs | "
        f"| {measurement.wall_seconds:.1f} s, {measurement.peak_megabytes:.0f} MB | "
        f"| {measurement.cpu_seconds:.0f} s of CPU time, model of {model_megabytes:.0f} MB, "
        f"{evaluate_untuned_model(model)} |",
        flush=True,
    )
    return measurement


def benchmark_scaling(*flags: Argument) -> None:
    small, large = benchmark_raw_text(100_000, *flags), benchmark_raw_text(1_000_000, *flags)
    print(f"| ten times the pairs | | | | {compute_speedup(large, small):.1f} times as long |")


CASES = {
    "small": lambda: compare_pipelines(2_000),
    "large": lambda: compare_pipelines(195_531),
    "raw": lambda: benchmark_raw_text(200_000, "--classifier", "none"),
    "growth": lambda: benchmark_scaling("--classifier", "none"),
    "growth-sense": benchmark_scaling,
}
