"""Language models against KenLM: estimating, compiling ARPA and querying."""

import lzma
from itertools import islice
from pathlib import Path

from harness import (
    DATA,
    POLYSEME,
    Argument,
    compute_speedup,
    copy_uncompressed,
    find_peer_program,
    get_work_directory,
    measure_command,
    print_comparison,
)

TRAINING_TEXT = DATA / "europarl-200k" / "train.en.xz"
LINE_COUNTS = {"10,000 lines": 10_000, "195,531 lines": None}


def build_models(line_count: int | None, case: str | None = None) -> Path:
    """Builds a 5-gram model of `line_count` lines with both tools. Returns the files' stem."""
    stem = get_work_directory("lm") / f"train-{line_count or 'all'}"
    text = copy_uncompressed(TRAINING_TEXT, stem.with_suffix(".txt"), line_count)
    arpa, kenlm_model, polyseme_model = (
        stem.with_suffix(suffix) for suffix in (".arpa", ".kenlm", ".lm")
    )
    if case is None and polyseme_model.exists():
        return stem
    lmplz = find_peer_program("KENLM_BIN", "lmplz")
    lmplz_measurement = measure_command(
        [lmplz, "-o", 5, "-S", "2G", "-T", stem.parent], stdin=text, stdout=arpa
    )
    build_binary_measurement = measure_command(
        [find_peer_program("KENLM_BIN", "build_binary"), arpa, kenlm_model]
    )
    build_measurement = measure_command([POLYSEME, "lm", "build", text, "-o", polyseme_model])
    if case is not None:
        print_comparison(
            f"`lm build`, {case}",
            lmplz_measurement + build_binary_measurement,
            build_measurement,
            "lmplz and build_binary",
        )
        convert_measurement = measure_command(
            [POLYSEME, "lm", "convert", arpa, "-o", stem.with_suffix(".copy")]
        )
        print_comparison(
            f"`lm convert` from ARPA, {case}",
            build_binary_measurement,
            convert_measurement,
            "build_binary",
        )
    return stem


def benchmark_build() -> None:
    for case, line_count in LINE_COUNTS.items():
        build_models(line_count, case)


def benchmark_query() -> None:
    """Scores unseen text, which mostly backs off, and the training text, which never does."""
    stem = build_models(None)
    unseen_text = stem.with_name("unseen.txt")
    if not unseen_text.exists():
        with (
            lzma.open(DATA / "europarl" / "train.en.xz") as input_file,
            unseen_text.open("wb") as output_file,
        ):
            # Splitting off commas and full stops is sufficient tokenisation for a timing.
            for line in islice(input_file, 200_000, 400_000):
                output_file.write(line.lower().replace(b",", b" ,").replace(b".", b" ."))
    texts = {
        "2,000 unseen lines": DATA / "europarl-200k" / "test.en",
        "200,000 unseen lines": unseen_text,
        "its training text": stem.with_suffix(".txt"),
    }
    query = find_peer_program("KENLM_BIN", "query")
    kenlm_command: list[Argument] = [query, "-v", "sentence", stem.with_suffix(".kenlm")]
    polyseme_command: list[Argument] = [POLYSEME, "lm", "query", stem.with_suffix(".lm")]
    for case, text in texts.items():
        peer_measurement = measure_command(kenlm_command, stdin=text, run_count=2)
        one_thread = measure_command([*polyseme_command, "--threads", 1], stdin=text, run_count=2)
        note = f"query, probing; {compute_speedup(peer_measurement, one_thread):.1f} on one thread"
        print_comparison(
            f"`lm query`, {case}",
            peer_measurement,
            measure_command(polyseme_command, stdin=text, run_count=2),
            note,
        )


CASES = {"build": benchmark_build, "query": benchmark_query}
