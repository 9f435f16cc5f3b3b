"""Commands with no peer: their time on four times the input, and their CPU utilisation."""

from collections.abc import Callable
from pathlib import Path

from decoder_models import EUROPARL, prepare_europarl_sense_model
from harness import (
    POLYSEME,
    Argument,
    Measurement,
    copy_uncompressed,
    get_work_directory,
    measure_command,
    print_comparison,
)

from probe import T5, prepare_senseval


def prepare_sample(name: str, line_count: int) -> Path:
    destination = get_work_directory("scaling") / f"{line_count}-{name.removesuffix('.xz')}"
    return copy_uncompressed(EUROPARL / name, destination, line_count)


def compare_input_sizes(
    case: str, sentence_count: int, measure_size: Callable[[int], Measurement]
) -> None:
    small, large = measure_size(sentence_count), measure_size(4 * sentence_count)
    utilization = large.cpu_seconds / large.wall_seconds
    note = f"the peer is Polyseme on {4 * sentence_count:,}, using {utilization:.1f} cores"
    print_comparison(f"{case}, {sentence_count:,} sentences", large, small, note)


def measure_explain(sentence_count: int) -> Measurement:
    return measure_command(
        [POLYSEME, "explain", prepare_europarl_sense_model(), "-"],
        prepare_sample("dev.fr", sentence_count),
    )


def measure_experiment(sentence_count: int) -> Measurement:
    dev, test = (
        [prepare_sample(f"{split}.{side}", sentence_count) for side in ("fr", "en")]
        for split in ("dev", "test")
    )
    output_directory = get_work_directory("scaling") / "results"
    path_flags: list[Argument] = ["--dev", *dev, "--test", *test, "-o", output_directory]
    flags: list[Argument] = ["--systems", "psd", "--runs", 1, "--iterations", 3]
    return measure_command(
        [POLYSEME, "experiment", prepare_europarl_sense_model(), *path_flags, *flags]
    )


def measure_probe(sentence_count: int) -> Measurement:
    sense_files = prepare_senseval(15_225 // sentence_count)
    return measure_command(
        [POLYSEME, "probe", *sense_files, "--model", T5, "-o", get_work_directory("scaling/probe")]
    )


CASES = {
    "explain": lambda: compare_input_sizes("`explain`", 50, measure_explain),
    "experiment": lambda: compare_input_sizes("`experiment`", 100, measure_experiment),
    "probe": lambda: compare_input_sizes("`probe`", 475, measure_probe),
}
