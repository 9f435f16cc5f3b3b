"""The decoder against moses2, at the smallest beam whose mean model score is no lower."""

import json
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean

import decoder_models as models
from harness import (
    POLYSEME,
    ROOT,
    Argument,
    Measurement,
    compute_speedup,
    copy_uncompressed,
    find_peer_program,
    get_work_directory,
    measure_command,
    print_comparison,
)

BEAMS = [5, 7, 10, 13, 16, 20, 25, 30, 40, 50, 60, 70, 85, 100, 125, 150, 200, 250, 300, 400, 600]
BEAMS += [1000, 2000, 5000]
# `polyseme -f` divides the pop limit by this to get the beam size.
POPS_PER_BEAM_ENTRY = 4
INPUT = models.REFERENCE / "input.fr"


@dataclass(frozen=True)
class DecodingTask:
    """One model, compiled for both decoders, and the text to translate."""

    directory: Path
    input_path: Path
    distortion_limit: int = 6

    def build_moses_flags(self, pop_limit: int) -> list[Argument]:
        return [
            *("-search-algorithm", 1, "-cube-pruning-pop-limit", pop_limit, "-s", pop_limit),
            *("-dl", self.distortion_limit, "-threads", 1),
        ]

    def build_moses2_command(self, pop_limit: int, *flags: Argument) -> list[Argument]:
        moses2, ini = find_peer_program("MOSES_BIN", "moses2"), self.directory / "moses2.ini"
        return [
            moses2,
            "-f",
            ini,
            *self.build_moses_flags(pop_limit),
            "-i",
            self.input_path,
            *flags,
        ]

    def build_front_end_command(self, pop_limit: int, *flags: Argument) -> list[Argument]:
        program: list[Argument] = [POLYSEME, "-f", self.directory / "model" / "moses.ini"]
        return [*program, *self.build_moses_flags(pop_limit), "-i", self.input_path, *flags]

    def build_translate_command(
        self, beam: int, *flags: Argument, thread_count: int = 1
    ) -> list[Argument]:
        search_flags: list[Argument] = ["--beam", beam, "--distortion-limit", self.distortion_limit]
        program: list[Argument] = [POLYSEME, "translate", self.directory / "model", self.input_path]
        return [*program, *search_flags, "--threads", thread_count, *flags]


def measure_with_score(command: list[Argument], run_count: int = 1) -> tuple[Measurement, float]:
    """Runs a `command` that takes Moses' flags. Also returns its mean model score."""
    output = get_work_directory(".") / "scored-output"
    measurement = measure_command(
        [*command, "-output-hypo-score"], stdout=output, run_count=run_count
    )
    return measurement, fmean(float(line.split()[0]) for line in output.read_text().splitlines())


@cache
def measure_moses2(task: DecodingTask, pop_limit: int) -> tuple[Measurement, float]:
    # Translating one sentence warms the page cache.
    sentence_path = get_work_directory(".") / "sentence"
    sentence_path.write_text(task.input_path.read_text().splitlines()[0] + "\n")
    measure_command(DecodingTask(task.directory, sentence_path).build_moses2_command(pop_limit))
    return measure_with_score(task.build_moses2_command(pop_limit))


@cache
def measure_front_end(task: DecodingTask, pop_limit: int) -> tuple[Measurement, float]:
    return measure_with_score(task.build_front_end_command(pop_limit), run_count=3)


@cache
def compute_mean_score(task: DecodingTask, beam: int) -> float:
    output = get_work_directory(".") / "scored-output"
    measure_command(
        task.build_translate_command(beam, "--format", "json", thread_count=2), stdout=output
    )
    return fmean(json.loads(line)["score"] for line in output.read_text().splitlines())


def find_matching_beam(task: DecodingTask, pop_limit: int) -> int:
    peer_score = measure_moses2(task, pop_limit)[1]
    return next(beam for beam in BEAMS if compute_mean_score(task, beam) >= peer_score)


def compare_decoders(case: str, task: DecodingTask, pop_limit: int = 400) -> None:
    peer_measurement, peer_score = measure_moses2(task, pop_limit)
    beam = find_matching_beam(task, pop_limit)
    polyseme_score = compute_mean_score(task, beam)
    note = f"mean score {peer_score:.4f}; Polyseme {polyseme_score:.4f} at beam {beam}"
    polyseme_measurement = measure_command(task.build_translate_command(beam), run_count=3)
    for name, front_end_pop_limit in [
        ("that beam", POPS_PER_BEAM_ENTRY * beam),
        ("the same flags", pop_limit),
    ]:
        front_end_measurement, front_end_score = measure_front_end(task, front_end_pop_limit)
        speedup = compute_speedup(peer_measurement, front_end_measurement)
        note += f"; `-f` with {name} {speedup:.1f} at {front_end_score:.4f}"
    print_comparison(f"{case}, pop limit {pop_limit}", peer_measurement, polyseme_measurement, note)


def prepare_reference_task() -> DecodingTask:
    return DecodingTask(models.prepare_reference_model(), INPUT)


def benchmark_pop_limits() -> None:
    for pop_limit in [100, 400, 1000]:
        compare_decoders("Decoder benchmark", prepare_reference_task(), pop_limit)


def plot_search_curve() -> None:
    """Draws docs/images/search.svg. Needs matplotlib."""
    from matplotlib import pyplot

    task = prepare_reference_task()
    runs = {
        "moses2, by pop limit": {size: measure_moses2(task, size) for size in [30, 100, 400, 1000]},
        "Polyseme, by beam": {
            size: (
                measure_command(task.build_translate_command(size), run_count=3),
                compute_mean_score(task, size),
            )
            for size in [7, 20, 50, 100, 200, 600]
        },
    }
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(6.4, 3.4), layout="constrained")
    for label, runs_by_size in runs.items():
        points = {
            size: (measurement.wall_seconds, score)
            for size, (measurement, score) in runs_by_size.items()
        }
        axes.semilogx(*zip(*points.values(), strict=True), "o-", label=label)
        for size, point in points.items():
            axes.annotate(str(size), point, xytext=(4, -11), textcoords="offset points")
    ticks = [0.5, 1, 2, 5, 10, 20]
    axes.set_xticks(ticks, map(str, ticks))
    axes.set(xlabel="Seconds for 1,000 sentences, one thread", ylabel="Mean model score")
    axes.legend(loc="lower right")
    figure.savefig(ROOT / "docs" / "images" / "search.svg", metadata={"Date": None})


def benchmark_default_search() -> None:
    """Moses' stack search is slow, so this translates only 100 sentences."""
    task = prepare_reference_task()
    input_path = copy_uncompressed(INPUT, get_work_directory(".") / "hundred.fr", 100)
    (peer_measurement, peer_score), (polyseme_measurement, polyseme_score) = (
        measure_with_score(
            [program, "-f", task.directory / "moses.ini", "-i", input_path, "-threads", 1]
        )
        for program in [find_peer_program("MOSES_BIN", "moses"), POLYSEME]
    )
    note = f"mean score {peer_score:.4f}; Polyseme {polyseme_score:.4f}"
    print_comparison(
        "`-f` with text models and default search, against moses",
        peer_measurement,
        polyseme_measurement,
        note,
    )


def benchmark_threads() -> None:
    one_thread, two_threads = (
        measure_command(
            prepare_reference_task().build_translate_command(100, thread_count=thread_count),
            run_count=3,
        )
        for thread_count in [1, 2]
    )
    print_comparison("Two threads, against Polyseme on one", one_thread, two_threads)


def benchmark_n_best() -> None:
    flags: list[Argument] = ["-n-best-list", get_work_directory(".") / "n-best", 100, "distinct"]
    peer_measurement = measure_command(prepare_reference_task().build_moses2_command(400, *flags))
    polyseme_measurement = measure_command(
        prepare_reference_task().build_front_end_command(400, *flags), run_count=3
    )
    print_comparison(
        "100-best distinct lists, pop limit 400", peer_measurement, polyseme_measurement
    )


def benchmark_psd() -> None:
    """If PREVIOUS_POLYSEME and PREVIOUS_MODEL are set, that release is timed on that model too."""
    peer = measure_moses2(prepare_reference_task(), 400)[0]
    command: list[Argument] = [POLYSEME, "translate", models.prepare_europarl_sense_model()]
    cases: dict[str, list[Argument]] = {
        "`psd`": [*command, "--sense", "psd"],
        "`psd`, beam 100": [*command, "--sense", "psd", "--beam", 100],
        "`joint`": [*command, "--sense", "joint"],
    }
    if "PREVIOUS_POLYSEME" in os.environ:
        program, model = os.environ["PREVIOUS_POLYSEME"], os.environ["PREVIOUS_MODEL"]
        cases["`psd`, previous release"] = [program, "translate", model, "--sense", "psd"]
        cases["`psd`, its model"] = [POLYSEME, "translate", model, "--sense", "psd"]
    for case, arguments in cases.items():
        measurement = measure_command([*arguments, INPUT, "--threads", 1], run_count=3)
        print_comparison(f"{case}, against moses2 without it", peer, measurement)


def benchmark_long_sentences() -> None:
    lines = [""]
    for line in INPUT.read_text().splitlines():
        if len(lines[-1].split()) >= 100:
            lines.append("")
        lines[-1] += line + " "
    input_path = get_work_directory(".") / "long.fr"
    input_path.write_text("\n".join(lines[:-1]) + "\n")
    compare_decoders(
        "Lines of 100 words and more", DecodingTask(models.prepare_reference_model(), input_path)
    )


def benchmark_high_distortion_limit() -> None:
    compare_decoders(
        "Distortion limit 12", DecodingTask(models.prepare_reference_model(), INPUT, 12)
    )


def benchmark_news() -> None:
    compare_decoders(
        "News, with the model of 1,000,000 pairs", DecodingTask(*models.prepare_news_model())
    )


def benchmark_btec() -> None:
    compare_decoders("BTEC", DecodingTask(*models.prepare_btec_model()))


def benchmark_import() -> None:
    directory = models.prepare_reference_model()
    print_comparison(
        "`import`", models.compile_for_moses2(directory), models.compile_for_polyseme(directory)
    )


def benchmark_text_model_startup() -> None:
    sentence_path = get_work_directory(".") / "sentence"
    sentence_path.write_text(INPUT.read_text().splitlines()[0] + "\n")
    peer_measurement, polyseme_measurement = (
        measure_command([program, "-f", "moses.ini"], stdin=sentence_path, cwd=models.REFERENCE)
        for program in [find_peer_program("MOSES_BIN", "moses"), POLYSEME]
    )
    print_comparison(
        "From text models to the first sentence, against moses",
        peer_measurement,
        polyseme_measurement,
    )


CASES = {
    "pop-limits": benchmark_pop_limits,
    "curve": plot_search_curve,
    "default-search": benchmark_default_search,
    "threads": benchmark_threads,
    "n-best": benchmark_n_best,
    "senses": benchmark_psd,
    "long": benchmark_long_sentences,
    "distortion": benchmark_high_distortion_limit,
    "news": benchmark_news,
    "btec": benchmark_btec,
    "import": benchmark_import,
    "text-start": benchmark_text_model_startup,
}
