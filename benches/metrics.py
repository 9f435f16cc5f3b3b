"""`eval` and `compare` against sacrebleu, which must be on PATH, on WMT22 outputs."""

import json
import shutil
import sys
from functools import partial
from pathlib import Path

from harness import (
    DATA,
    POLYSEME,
    Argument,
    copy_uncompressed,
    get_work_directory,
    measure_command,
    print_comparison,
)

WMT = DATA / "metrics" / "wmt22"
SYSTEMS = [WMT / f"zh-en.{name}" for name in ("Online-B", "Lan-Bridge", "NiuTrans", "DLUT")]
REFERENCES = [WMT / "zh-en.ref.A", WMT / "zh-en.ref.B"]
# Polyseme's runs take milliseconds, so a single timing is mostly noise.
RUN_COUNT = 5


def find_sacrebleu() -> str:
    return shutil.which("sacrebleu") or sys.exit("sacrebleu was not found on PATH")


def compare_scores(case: str, metric: str, files: list[Path], tokenizer: str = "13a") -> None:
    """`files` is the hypothesis file followed by the reference files."""
    directory = get_work_directory("metrics")
    peer_output, polyseme_output = directory / "peer-score", directory / "polyseme-score"
    flags: list[Argument] = ["-i", files[0], "-m", metric, "-tok", tokenizer, "-b", "-w", 4]
    peer_measurement = measure_command([find_sacrebleu(), *files[1:], *flags], stdout=peer_output)
    flags = ["--metrics", metric, "--tokenize", tokenizer, "--format", "json"]
    polyseme_measurement = measure_command(
        [POLYSEME, "eval", *files, *flags], stdout=polyseme_output, run_count=RUN_COUNT
    )
    peer_score = float(peer_output.read_text())
    polyseme_score = json.loads(polyseme_output.read_text())[metric]
    note = f"{peer_score:.4f} and {polyseme_score:.4f}"
    print_comparison(f"`eval` {metric}, {case}", peer_measurement, polyseme_measurement, note)


def benchmark_english(metric: str) -> None:
    compare_scores("1,875 sentences", metric, [SYSTEMS[0], REFERENCES[0]])


def benchmark_chinese(metric: str) -> None:
    files = [WMT / f"en-zh.{name}" for name in ("Online-W", "ref.A", "ref.B")]
    compare_scores("2,037 Chinese sentences, two references", metric, files, "zh")


def benchmark_ter() -> None:
    """Scores 300 sentences, as sacrebleu takes about a minute for the whole set."""
    files = [SYSTEMS[0], REFERENCES[0]]
    truncated_files = [
        copy_uncompressed(path, get_work_directory("metrics") / path.name, 300) for path in files
    ]
    compare_scores("300 sentences", "ter", truncated_files)


def benchmark_large_input() -> None:
    """Scores each Europarl sentence against the next: only the size matters here."""
    directory = get_work_directory("metrics")
    text = copy_uncompressed(DATA / "europarl-200k" / "train.en.xz", directory / "europarl", 50_001)
    lines = text.read_bytes().splitlines(keepends=True)
    (directory / "output").write_bytes(b"".join(lines[1:]))
    (directory / "reference").write_bytes(b"".join(lines[:-1]))
    compare_scores("50,000 sentences", "bleu", [directory / "output", directory / "reference"])


def benchmark_compare() -> None:
    flags: list[Argument] = ["-m", "bleu", "chrf", "--paired-bs", "--format", "text"]
    peer_measurement = measure_command([find_sacrebleu(), *REFERENCES, "-i", *SYSTEMS, *flags])
    flags = ["--metrics", "bleu,chrf", "--ref", *REFERENCES, "--system", *SYSTEMS]
    polyseme_measurement = measure_command([POLYSEME, "compare", *flags], run_count=RUN_COUNT)
    print_comparison(
        "`compare` bleu and chrf, four systems, two references",
        peer_measurement,
        polyseme_measurement,
        "1,000 resamples",
    )


CASES = {
    "bleu": partial(benchmark_english, "bleu"),
    "chrf": partial(benchmark_english, "chrf"),
    "ter": benchmark_ter,
    "bleu-zh": partial(benchmark_chinese, "bleu"),
    "chrf-zh": partial(benchmark_chinese, "chrf"),
    "large": benchmark_large_input,
    "compare": benchmark_compare,
}
