"""`tune` against mert-moses.pl with moses2, and the quality of tuned systems."""

import json
import os
import random
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, stdev

from decoder_models import (
    EUROPARL,
    export_for_moses2,
    get_europarl_training_arguments,
    replace_config_table,
)
from harness import (
    DATA,
    POLYSEME,
    Argument,
    Measurement,
    copy_uncompressed,
    find_peer_program,
    get_work_directory,
    measure_command,
    print_comparison,
)

SEEDS = [1, 2, 3]
DEFAULT_OPTIMIZER = "min-risk"
OPTIMIZERS = [DEFAULT_OPTIMIZER, "mert", "mira"]
# Each is (directory in `low-resource`, source language, target language).
LOW_RESOURCE_TASKS = [
    ("hau", "en", "hau"),
    ("yor", "en", "yor"),
    ("zul", "zul", "en"),
    ("zul", "en", "zul"),
    ("aym", "es", "aym"),
    ("gn", "es", "gn"),
    ("swa", "swa", "en"),
]

# A source file, then its references.
Dataset = Sequence[Path]


def ensure_trained(model: Path, *arguments: Argument, classifier: str = "none") -> Path:
    if not model.exists():
        measure_command([POLYSEME, "train", *arguments, "--classifier", classifier, "-o", model])
    return model


def prepare_europarl_model() -> Path:
    return ensure_trained(
        get_work_directory("tuning") / "europarl", *get_europarl_training_arguments()
    )


def get_europarl_dataset(split: str) -> Dataset:
    return [EUROPARL / f"{split}.fr", EUROPARL / f"{split}.en"]


def measure_tuning(model: Path, dev: Dataset, *flags: Argument, sense: str = "none") -> Measurement:
    """Tunes the one system `sense`, from the default weights."""
    return measure_command([POLYSEME, "tune", model, *dev, "--sense", sense, "--restart", *flags])


def compute_scores(
    model: Path, dataset: Dataset, sense: str, *eval_flags: Argument
) -> dict[str, float]:
    """Translates `dataset` with the system `sense`, and returns its `bleu` and `chrf`."""
    directory, metrics = get_work_directory("tuning"), ["bleu", "chrf"]
    output, scores_path = directory / "output", directory / "scores.json"
    measure_command([POLYSEME, "translate", model, dataset[0], "--sense", sense], stdout=output)
    flags = ("--metrics", ",".join(metrics), "--format", "json", *eval_flags)
    measure_command([POLYSEME, "eval", output, *dataset[1:], *flags], stdout=scores_path)
    scores = json.loads(scores_path.read_text())
    return {metric: scores[metric] for metric in metrics}


def compute_bleu(model: Path, test: Dataset) -> float:
    """Returns the baseline's BLEU on the tokenised `test`."""
    return compute_scores(model, test, "none", "--tokenize", "none")["bleu"]


def export_filtered_model(model: Path, text: Path, directory: Path) -> None:
    """Compiles the part of the model that `text` needs, with the default weights."""
    replace_config_table(model, "systems", "")
    export_for_moses2(model, directory, "--phrases-of", text)


def prepare_moses2_model() -> Path:
    """Builds the peer's model, which `benchmark_speed` does not time."""
    directory = get_work_directory("tuning/moses").resolve()
    if not (directory / "moses2.ini").exists():
        export_filtered_model(prepare_europarl_model(), EUROPARL / "dev.fr", directory)
    return directory


def measure_mert_moses(dev: Dataset, iteration_count: int) -> tuple[Measurement, Path]:
    """Returns the measurement and the tuned ini."""
    directory, thread_count = prepare_moses2_model(), len(os.sched_getaffinity(0))
    working_directory, moses2 = directory / "work", find_peer_program("MOSES_BIN", "moses2")
    shutil.rmtree(working_directory, ignore_errors=True)
    search_flags = f"-threads {thread_count} -search-algorithm 1 -cube-pruning-pop-limit 400 -s 400"
    measurement = measure_command(
        [
            *("perl", find_peer_program("MOSES_BIN", "../scripts/training/mert-moses.pl")),
            *(dev[0].resolve(), dev[1].resolve(), moses2, directory / "moses2.ini"),
            *("--mertdir", moses2.parent, "--working-dir", working_directory),
            "--no-filter-phrase-table",
            *("--batch-mira", "--return-best-dev", "--maximum-iterations", iteration_count),
            *("--decoder-flags", search_flags),
        ]
    )
    return measurement, working_directory / "moses.ini"


def import_weights(model: Path, ini: Path) -> None:
    section = "[systems.none.weights]\n"
    for line in ini.read_text().partition("[weight]")[2].splitlines():
        name, _, values = line.partition("=")
        if values:
            section += f"{name} = {[float(value) for value in values.split()]}\n"
    replace_config_table(model, "systems", section)


def benchmark_speed(sentence_count: int, iteration_count: int) -> None:
    model, directory = prepare_europarl_model(), prepare_moses2_model()
    dev = [
        copy_uncompressed(path, directory / f"{sentence_count}-{path.name}", sentence_count)
        for path in get_europarl_dataset("dev")
    ]
    peer_measurement, ini = measure_mert_moses(dev, iteration_count)
    polyseme_measurement = measure_tuning(model, dev)
    polyseme_bleu = compute_bleu(model, get_europarl_dataset("test"))
    import_weights(model, ini)
    peer_bleu = compute_bleu(model, get_europarl_dataset("test"))
    note = f"test BLEU {polyseme_bleu:.2f}; {peer_bleu:.2f} with the peer's weights"
    print_comparison(
        f"`tune`, {sentence_count:,} sentences", peer_measurement, polyseme_measurement, note
    )


def evaluate_seeds(
    case: str, model: Path, folds: Sequence[tuple[Dataset, Dataset]], *flags: Argument
) -> None:
    """Prints the mean test BLEU over (dev, test) `folds`, and its deviation over `SEEDS`."""
    scores, durations = [], []
    for seed in SEEDS:
        fold_scores = []
        for dev, test in folds:
            durations.append(measure_tuning(model, dev, "--seed", seed, *flags).wall_seconds)
            fold_scores.append(compute_bleu(model, test))
        scores.append(fmean(fold_scores))
    formatted_scores = ", ".join(f"{score:.2f}" for score in scores)
    note = f"BLEU {fmean(scores):.2f}, sd {stdev(scores):.2f} ({formatted_scores})"
    print(f"| {case} | | {fmean(durations):.1f} s | | {note} |", flush=True)


def write_dataset(name: str, rows: Sequence[Sequence[str]]) -> Dataset:
    """Writes one file per column of `rows`."""
    files = [get_work_directory("tuning") / f"{name}.{column}" for column in range(len(rows[0]))]
    for column, path in enumerate(files):
        path.write_text("".join(f"{row[column].strip()}\n" for row in rows))
    return files


def read_btec(name: str) -> list[list[str]]:
    if "BTEC" not in os.environ:
        sys.exit("set BTEC to BTEC's training.zh-en, with dev1.zh-en and dev2.zh-en beside it")
    lines = Path(os.environ["BTEC"]).with_name(f"{name}.zh-en").read_text().splitlines()
    return [line.split("|||") for line in lines]


def benchmark_baselines() -> None:
    model = ensure_trained(
        get_work_directory("tuning") / "btec",
        *write_dataset("btec-train", read_btec("training")),
        "--tokenized",
    )
    dev1, dev2 = (write_dataset(name, read_btec(name)) for name in ("dev1", "dev2"))
    evaluate_seeds("Tuned baseline, BTEC", model, [(dev1, dev2), (dev2, dev1)])
    evaluate_seeds(
        "Tuned baseline, Europarl",
        prepare_europarl_model(),
        [(get_europarl_dataset("dev"), get_europarl_dataset("test"))],
    )


def benchmark_optimizers() -> None:
    """Compares the optimisers on text that is in no test set."""
    pairs = read_btec("training")
    source_counts = Counter(source for source, _ in pairs)
    unique_pairs = [pair for pair in pairs if source_counts[pair[0]] == 1]
    random.Random(1).shuffle(unique_pairs)
    held_out_sources = {source for source, _ in unique_pairs[:4000]}
    training = write_dataset(
        "btec-rest", [pair for pair in pairs if pair[0] not in held_out_sources]
    )
    test = write_dataset("btec-held", unique_pairs[2000:4000])
    btec_folds = [(write_dataset("btec-tuning", unique_pairs[:500]), test)]

    dev = list(
        zip(*(path.read_text().splitlines() for path in get_europarl_dataset("dev")), strict=True)
    )
    europarl_folds = [
        (write_dataset("first-half", dev[:1000]), write_dataset("second-half", dev[1000:]))
    ]
    for optimizer in OPTIMIZERS:
        flags = ("--optimizer", optimizer)
        model = ensure_trained(get_work_directory("tuning") / "btec-rest", *training, "--tokenized")
        evaluate_seeds(f"{optimizer}, held out of BTEC's training pairs", model, btec_folds, *flags)
        model = prepare_europarl_model()
        evaluate_seeds(f"{optimizer}, halves of Europarl's dev", model, europarl_folds, *flags)


def evaluate_optimizers(case: str, model: Path, sense: str, dev: Dataset, test: Dataset) -> None:
    """Prints each optimiser's dev BLEU, and the default optimiser's test scores and tuning time."""
    dev_scores = []
    for optimizer in OPTIMIZERS:
        flags = ("--optimizer", optimizer, "--objective", "bleu")
        measurement = measure_tuning(model, dev, *flags, sense=sense)
        dev_scores.append(f"{optimizer} {compute_scores(model, dev, sense)['bleu']:.2f}")
        if optimizer == DEFAULT_OPTIMIZER:
            duration, test_scores = measurement.wall_seconds, compute_scores(model, test, sense)
    note = f"dev BLEU: {', '.join(dev_scores)}; "
    note += f"test BLEU {test_scores['bleu']:.2f}, chrF {test_scores['chrf']:.2f}"
    print(f"| {case} | | {duration:.1f} s | | {note} |", flush=True)


def benchmark_low_resource() -> None:
    """Tunes the baseline and PSD on each of `LOW_RESOURCE_TASKS`, from raw text."""
    for corpus, *languages in LOW_RESOURCE_TASKS:
        directory, task = DATA / "low-resource" / corpus, "-".join(languages)
        training, dev, test = (
            [directory / f"{split}.{language}.xz" for language in languages]
            for split in ("train", "dev", "test")
        )
        model = ensure_trained(get_work_directory("tuning") / task, *training, classifier="network")
        for sense in ("none", "psd"):
            evaluate_optimizers(f"{task}, `{sense}`", model, sense, dev, test)


CASES: dict[str, Callable[[], None]] = {
    "small": lambda: benchmark_speed(50, 2),
    "large": lambda: benchmark_speed(2000, 8),
    "baselines": benchmark_baselines,
    "optimizers": benchmark_optimizers,
    "low-resource": benchmark_low_resource,
}
