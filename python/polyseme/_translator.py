"""Translating, explaining and updating."""

import json
import os
import warnings
from collections.abc import Iterable
from typing import Any

from . import _native
from ._arguments import Sense, StrPath, list_lines
from ._progress import JobSettings, Progress, open_job
from ._results import Evidence, Explanation, FeatureTerm, Translation, Update
from ._scorers import ScoreFunction, Scorer, encode_scorer, list_scorers


def _check_pair(pair: tuple[str, str]) -> tuple[str, str]:
    if isinstance(pair, str):
        raise TypeError(f"expected (source, target) pairs, got {pair!r}; for a dict, pass items()")
    source, target = pair
    return source, target


class Translator:
    """One system of a model. Threads can share it, and it pickles as its path and settings.

    Args:
        model: A directory made by `train`, or by `polyseme import`.
        sense: What context disambiguates. The default is "psd", or a large corpus' "joint" once it
            is tuned; "none" if the model has no sense model or `scorers` are given.
        scorers: Your own sense scorers; see `Scorer`.
        system: The name of the weights in the model. The default joins the names of `sense` and
            `scorers`, such as "psd+echo".
        glossary: A TSV, CSV or TBX file of terms and the translations to enforce.
        beam: Hypotheses per stack. The default is the model's.
        distortion_limit: The longest jump in words; 0 is monotone and -1 is no limit.
        threads: The threads of one call. The default is one per core.

    Raises:
        FileNotFoundError: `model` is not a model.
        ValueError: A setting is invalid, or the model is corrupted.
    """

    def __init__(
        self,
        model: StrPath,
        *,
        sense: Sense | None = None,
        scorers: Iterable[Scorer | ScoreFunction] = (),
        system: str | None = None,
        glossary: StrPath | None = None,
        beam: int | None = None,
        distortion_limit: int | None = None,
        threads: int | None = None,
    ) -> None:
        self.__setstate__(
            {
                # Absolute, so that a process in another working directory can unpickle them.
                "model": os.path.join(os.getcwd(), model),
                "glossary": None if glossary is None else os.path.join(os.getcwd(), glossary),
                "sense": sense,
                "scorers": list_scorers(scorers),
                "system": system,
                "beam": beam,
                "distortion_limit": distortion_limit,
                "threads": threads,
            }
        )
        for message in self._inner.warnings:
            warnings.warn(message, stacklevel=2)

    def __getstate__(self) -> dict[str, Any]:
        return self._settings

    def __setstate__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._threads: int | None = settings["threads"]
        system = settings | {"scorers": [encode_scorer(scorer) for scorer in settings["scorers"]]}
        self._inner = _native.Translator(
            settings["model"], system, settings["glossary"], JobSettings(self._threads)
        )

    def __repr__(self) -> str:
        return f"<polyseme.Translator of {self._settings['model']!r}>"

    def translate(self, text: str, *, html: bool = False) -> str:
        """Translates `text` line by line, or as HTML, and preserves what is between sentences."""
        if not isinstance(text, str):
            raise TypeError(f"text must be a str, not a {type(text).__name__}; see translate_batch")
        threads = self._threads if html or "\n" in text else 1
        return self._inner.translate_document(text, html, JobSettings(threads))

    def translate_batch(
        self,
        texts: Iterable[str],
        *,
        n_best: int | None = None,
        spans: bool = False,
        confidence: bool = False,
        progress: Progress = True,
    ) -> list[Translation]:
        """Translates sentences in parallel, and returns the results in the same order.

        Args:
            texts: The sentences, such as an open file. A trailing line ending is ignored.
            n_best: Also return up to this many distinct translations of each sentence.
            spans: Also return every span's candidates with their probabilities.
            confidence: Also return a confidence for each sentence and segment.
            progress: As in `train`.

        Raises:
            ValueError: A sentence exceeds the length limit. The message has its number.
        """
        output = {"n_best": n_best, "spans": spans, "confidence": confidence}
        with open_job(self._threads, progress) as job:
            records = self._inner.translate_batch(list_lines("texts", texts), output, job)
        return [Translation(text, record) for text, record in records]

    def explain(self, text: str) -> Explanation:
        """Translates one sentence, and returns the reasons for the result."""
        record = json.loads(self._inner.explain(text))
        return Explanation(
            Translation(record["text"], record["record"]),
            [[Evidence(*item) for item in items] for items in record["evidence"]],
            record["origins"],
            [FeatureTerm(*term) for term in record["terms"]],
        )

    def update(self, source: str, target: str) -> int:
        """Learns a sentence pair, stores it in the model directory, and returns its id."""
        return self.update_batch([(source, target)])[0]

    def update_batch(self, pairs: Iterable[tuple[str, str]]) -> list[int]:
        """Like `update` for several pairs. If one is invalid, none is stored."""
        return self._inner.update_batch([_check_pair(pair) for pair in pairs])

    def list_updates(self) -> list[Update]:
        """Returns the learned pairs, oldest first."""
        return [Update(**record) for record in json.loads(self._inner.list_updates())]

    def remove_updates(self, ids: Iterable[int]) -> None:
        """Removes learned pairs from the model. If an id is unknown, none is removed."""
        self._inner.remove_updates(list(ids))
