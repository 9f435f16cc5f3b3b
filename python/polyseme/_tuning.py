"""Tuning."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from . import _native
from ._arguments import InputFormat, Sense, StrPath, list_paths
from ._progress import Progress, open_job
from ._scorers import ScoreFunction, Scorer, encode_scorer, list_scorers


@dataclass(frozen=True)
class TuningResult:
    """A system's best score on the tuning set. `is_stored` is false if its weights had it."""

    objective: str
    score: float
    is_stored: bool


def tune(
    model: StrPath,
    source: StrPath,
    references: StrPath | Iterable[StrPath] = (),
    *,
    sense: Sense | None = None,
    scorers: Iterable[Scorer | ScoreFunction] = (),
    system: str | None = None,
    beam: int | None = None,
    distortion_limit: int | None = None,
    src_lang: str | None = None,
    tgt_lang: str | None = None,
    columns: tuple[int, int] | None = None,
    input_format: InputFormat | None = None,
    docs: StrPath | None = None,
    optimizer: Literal["min-risk", "mert", "mira"] | None = None,
    objective: str | None = None,
    seed: int | None = None,
    iterations: int | None = None,
    n_best: int | None = None,
    restart: bool = False,
    threads: int | None = None,
    progress: Progress = True,
) -> dict[str, TuningResult]:
    """Tunes weights and stores them in the model, as `polyseme tune` does.

    It tunes the baseline, PSD and, for a large corpus, the joint system; or the one system that
    `sense`, `scorers` or `system` selects. Other arguments are those of `Translator` and `train`.

    Args:
        model: The model directory.
        source: Sentences that the model was not trained on; or a file that holds both sides.
        references: The reference translations, one file for each.
        optimizer: The optimization algorithm.
        objective: The metric to improve; see `corpus_score`.
        seed: The same seed gives the same weights.
        iterations: The maximum number of weight updates.
        n_best: Distinct translations per sentence and iteration.
        restart: Start from the default weights, and replace the stored ones in any case.

    Returns:
        The result of each tuned system, by its name.
    """
    # The extension module selects the arguments of each group by name.
    arguments = locals() | {
        "references": list_paths(references),
        "scorers": [encode_scorer(scorer) for scorer in list_scorers(scorers)],
    }
    with open_job(threads, progress) as job:
        records = _native.tune_model(arguments, arguments, arguments, job)
    return {record[0]: TuningResult(*record[1:]) for record in records}
