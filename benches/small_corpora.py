"""Quality and time with default settings on the small corpora, and what each part adds."""

import lzma
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from harness import DATA, POLYSEME, Argument, get_work_directory, measure_command
from tuning import LOW_RESOURCE_TASKS, compute_scores, ensure_trained, measure_tuning

Scores = dict[str, float]

# Each step removes one more part: the lines of model.toml that match its pattern.
ABLATION_STEPS = [
    ("without the class language model", r'\[\[language_models\]\]\nname = "ClassLM0"\n(.+\n)+'),
    ("and without the lexicon", r"(?m)^lexicon = .*\n|\[default_weights\]\n(.+\n)+"),
    ("and without guesses from parts", r"(?m)^subword_table = .*\n"),
]
ABLATION_TASKS = ["zul-en", "en-zul"]
TASK_DIRECTORIES = {f"{source}-{target}": name for name, source, target in LOW_RESOURCE_TASKS}


def list_files(task: str, split: str) -> list[Path]:
    directory = DATA / "low-resource" / TASK_DIRECTORIES[task]
    return [directory / f"{split}.{language}.xz" for language in task.split("-")]


def get_model_path(task: str) -> Path:
    return get_work_directory("small-corpora") / task


def prepare_model(task: str) -> Path:
    return ensure_trained(get_model_path(task), *list_files(task, "train"), classifier="network")


def print_row(label: str, row: list[Scores], note: str = "") -> None:
    cells = [f"{scores['bleu']:.2f} / {scores['chrf']:.2f}" for scores in row]
    print(f"| {label} | {' | '.join(cells)} | {note} |", flush=True)


def average_scores(column: list[Scores]) -> Scores:
    return {metric: fmean(scores[metric] for scores in column) for metric in ("bleu", "chrf")}


def print_means(rows: list[list[Scores]]) -> None:
    print_row("mean", [average_scores(list(column)) for column in zip(*rows, strict=True)])


def benchmark_defaults() -> None:
    """Runs `train`, `tune` and `translate`; prints the baseline's scores, PSD's and the times."""
    rows = []
    for task in TASK_DIRECTORIES:
        model, test = get_model_path(task), list_files(task, "test")
        shutil.rmtree(model, ignore_errors=True)
        building = measure_command([POLYSEME, "train", *list_files(task, "train"), "-o", model])
        building += measure_command([POLYSEME, "tune", model, *list_files(task, "dev")])
        rows.append([compute_scores(model, test, sense) for sense in ("none", "psd")])
        output = model.with_name(f"{task}.out")
        command: list[Argument] = [POLYSEME, "translate", model, test[0], "--threads", 1]
        seconds = measure_command(command, stdout=output).cpu_seconds
        word_count = len(lzma.decompress(test[0].read_bytes()).split())
        note = (
            f"train and tune {building.wall_seconds:.0f} s ({building.cpu_seconds:.0f} CPU s), "
            f"{word_count / seconds:.0f} words per CPU s"
        )
        print_row(task, rows[-1], note)
    print_means(rows)


def benchmark_control() -> None:
    """Tunes the masked control as plain `tune` does PSD: from the tuned baseline. Run after
    `defaults`, whose models it uses."""
    rows = []
    for task in TASK_DIRECTORIES:
        model = get_model_path(task)
        measure_command([POLYSEME, "tune", model, *list_files(task, "dev"), "--sense", "control"])
        rows.append([compute_scores(model, list_files(task, "test"), "control")])
        print_row(task, rows[-1])
    print_means(rows)


def benchmark_parts() -> None:
    """Tunes the baseline with ever fewer parts, and then with all parts for BLEU alone."""

    def evaluate(task: str, patterns: list[str], objective: str) -> Scores:
        model = get_model_path("ablation")
        shutil.rmtree(model, ignore_errors=True)
        config = shutil.copytree(prepare_model(task), model) / "model.toml"
        for pattern in patterns:
            config.write_text(re.sub(pattern, "", config.read_text()))
        measure_tuning(model, list_files(task, "dev"), "--objective", objective)
        return compute_scores(model, list_files(task, "test"), "none")

    variants = [
        (label, [pattern for _, pattern in ABLATION_STEPS[:count]], "bleu+chrf")
        for count, (label, _) in enumerate(ABLATION_STEPS, 1)
    ]
    for label, patterns, objective in [*variants, ("all parts, tuned for BLEU", [], "bleu")]:
        row = [evaluate(task, patterns, objective) for task in ABLATION_TASKS]
        print_row(label, [*row, average_scores(row)])


CASES: dict[str, Callable[[], None]] = {
    "defaults": benchmark_defaults,
    "control": benchmark_control,
    "parts": benchmark_parts,
}
