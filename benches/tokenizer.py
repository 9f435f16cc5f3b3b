"""`tokenize` against Moses' tokenizer.perl, on one thread and on all."""

import os

from harness import (
    DATA,
    POLYSEME,
    Argument,
    copy_uncompressed,
    find_peer_program,
    get_work_directory,
    measure_command,
    print_comparison,
)


def compare_tokenizers(language: str, line_count: int) -> None:
    source = DATA / "europarl" / f"train.{language}.xz"
    text = copy_uncompressed(
        source, get_work_directory("tokenizer") / f"{line_count}.{language}", line_count
    )
    script = find_peer_program("MOSES_BIN", "../scripts/tokenizer/tokenizer.perl")
    for thread_count in sorted({1, len(os.sched_getaffinity(0))}):
        peer_command: list[Argument] = ["perl", script, "-q", "-no-escape", "-l", language]
        polyseme_command: list[Argument] = [POLYSEME, "tokenize", "--lang", language]
        print_comparison(
            f"`tokenize`, {line_count:,} lines of {language}, threads: {thread_count}",
            measure_command([*peer_command, "-threads", thread_count], stdin=text),
            measure_command(
                [*polyseme_command, "--threads", thread_count], stdin=text, run_count=3
            ),
        )


CASES = {
    "small": lambda: compare_tokenizers("en", 1_000),
    "large": lambda: compare_tokenizers("fr", 50_000),
}
