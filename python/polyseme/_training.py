"""Training."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from . import _native
from ._arguments import InputFormat, StrPath, list_paths
from ._progress import Progress, open_job


@dataclass(frozen=True)
class TrainingSummary:
    """The size of the corpus after filtering and of the model's files, and whether it is tuned."""

    pair_count: int
    filtered_pair_count: int
    source_word_count: int
    target_word_count: int
    byte_count: int
    is_tuned: bool


def _list_corpora(corpora: Iterable[StrPath | tuple[StrPath, StrPath]]) -> list[object]:
    if isinstance(corpora, str):
        raise TypeError("extra_corpora must be a list of corpora, not a str")
    return [tuple(item) if isinstance(item, tuple | list) else (item, None) for item in corpora]


def train(
    corpus: StrPath,
    target: StrPath | None = None,
    *,
    output: StrPath,
    tune: bool = False,
    extra_corpora: Iterable[StrPath | tuple[StrPath, StrPath]] = (),
    corpus_weights: Sequence[float] = (),
    word_lists: StrPath | Iterable[StrPath] = (),
    translation_memory: bool = False,
    src_lang: str | None = None,
    tgt_lang: str | None = None,
    columns: tuple[int, int] | None = None,
    input_format: InputFormat | None = None,
    docs: StrPath | None = None,
    tokenized: bool = False,
    alignment: StrPath | None = None,
    classifier: Literal["network", "ensemble", "none"] = "network",
    phrases_of: StrPath | Iterable[StrPath] = (),
    lm_texts: StrPath | Iterable[StrPath] = (),
    lm_order: int | None = None,
    lm_prune: Sequence[int] = (),
    full: bool = False,
    candidates: int | None = None,
    max_phrase_length: int | None = None,
    max_length: int | None = None,
    memory: int | None = None,
    threads: int | None = None,
    progress: Progress = True,
) -> TrainingSummary:
    """Trains a model, as `polyseme train` does. `None` selects that command's default.

    After an interruption, the same call resumes at the stage that was running.

    Args:
        corpus: The source text, a sentence per line; or a file that holds both sides.
        target: The translations of `corpus`, line for line.
        output: The model directory. A model in it is replaced once the new one is complete.
        tune: Also tune, on pairs held out of a provisional model. The final model has all pairs.
        extra_corpora: More corpora, each a file with both sides or a (source, target) tuple.
        corpus_weights: What a pair of each corpus counts for, `corpus` first.
        word_lists: Bilingual word lists, as TSV, CSV or TBX.
        translation_memory: Return a training segment's own translation when it recurs, as is
            done anyway for TMX, PO and XLIFF.
        src_lang: The source language, such as "fr". By default the file's name or header has it.
        tgt_lang: The target language, likewise.
        columns: The source and target columns of a one-file corpus, counted from 0.
        input_format: How the source is written.
        docs: A file with the name of each sentence's document.
        tokenized: Split text on spaces and otherwise leave it unchanged.
        alignment: A file of word links to use instead of aligning. It needs `tokenized`.
        classifier: The sense model.
        phrases_of: Train the ensemble only for the phrases of these source texts.
        lm_texts: Target-language text for a second language model.
        lm_order: The longest n-gram of the language model.
        lm_prune: Drop n-grams with these counts or less, from unigrams up, such as (0, 0, 1).
            The default is (0, 0, 0, 1) from 2 million words.
        full: Keep the rare phrase pairs and n-grams of a large corpus, and exact scores.
        candidates: Translations kept per phrase; 0 keeps all.
        max_phrase_length: The most words in a phrase.
        max_length: Filter out pairs with more words than this on a side.
        memory: The memory budget in bytes.
        threads: The number of threads. The model does not depend on it.
        progress: `True` shows bars on a terminal or in a notebook. A callable receives the
            stage's name and its completed fraction. Messages go to the logger "polyseme".

    Raises:
        OSError: A file cannot be read or written, or `output` holds something else.
        ValueError: The corpus or an argument is invalid.
    """
    # The extension module selects the arguments of each group by name.
    arguments = locals() | {
        "extra_corpora": _list_corpora(extra_corpora),
        "word_lists": list_paths(word_lists),
        "phrases_of": list_paths(phrases_of),
        "lm_texts": list_paths(lm_texts),
    }
    with open_job(threads, progress) as job:
        return TrainingSummary(**json.loads(_native.train_model(arguments, arguments, job)))
