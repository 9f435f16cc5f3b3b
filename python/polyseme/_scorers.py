"""Sense scorers that are Python callables."""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import SupportsFloat, TypeAlias


@dataclass(frozen=True, slots=True)
class ScorerCandidate:
    """A target phrase. `scores` holds the natural logs of p(f|e), lex(f|e), p(e|f), lex(e|f)."""

    words: list[str]
    scores: list[float]


@dataclass(frozen=True, slots=True)
class ScorerSpan:
    """The source words `start:end` and their candidates, most probable first."""

    start: int
    end: int
    candidates: list[ScorerCandidate]


@dataclass(frozen=True, slots=True)
class ScorerSentence:
    """A scorer's input.

    Attributes:
        words: The sentence after the model's preprocessing.
        spans: Every span that the phrase table has, overlapping ones included.
        tags: A tag per word if the input is tagged, and otherwise empty.
        previous_sentences: The words of the document's preceding sentences, if it has any.
    """

    words: list[str]
    spans: list[ScorerSpan]
    tags: list[str | None]
    previous_sentences: list[list[str]]


ScoreFunction: TypeAlias = Callable[[ScorerSentence], Iterable[Iterable[SupportsFloat]]]


@dataclass(frozen=True)
class Scorer:
    """A scoring function with an explicit name and initial weight.

    Attributes:
        function: Returns for each span a finite number per candidate. It is called once per
            sentence, from several threads and in no fixed order.
        name: The name of the feature and of its stored weights: letters, digits, `-` and `_`.
            A bare function uses its own name.
        weight: The feature's weight before tuning.
    """

    function: ScoreFunction
    name: str
    weight: float = 0.1

    def _respond(self, request_json: bytes) -> str:
        request = json.loads(request_json)
        spans = [
            ScorerSpan(
                span["start"],
                span["end"],
                [ScorerCandidate(item["words"], item["scores"]) for item in span["candidates"]],
            )
            for span in request["spans"]
        ]
        tags = request.get("tags", [])
        rows = self.function(ScorerSentence(request["words"], spans, tags, request["earlier"]))
        return json.dumps({"scores": [[[self._check_score(x)] for x in row] for row in rows]})

    def _check_score(self, score: SupportsFloat) -> float:
        if not math.isfinite(value := float(score)):
            raise ValueError(f"the scorer `{self.name}` returned {value}; scores must be finite")
        return value


def list_scorers(scorers: Iterable[Scorer | ScoreFunction]) -> list[Scorer]:
    return [scorer if isinstance(scorer, Scorer) else _name_scorer(scorer) for scorer in scorers]


def _name_scorer(function: ScoreFunction) -> Scorer:
    if not callable(function):
        raise TypeError(f"a scorer must be callable, not a {type(function).__name__}")
    name = getattr(function, "__name__", type(function).__name__)
    if name == "<lambda>":
        raise ValueError("a lambda has no name for its weights; use polyseme.Scorer(f, name)")
    return Scorer(function, name)


def encode_scorer(scorer: Scorer) -> tuple[str, Callable[[bytes], str]]:
    """Returns the handshake and the responder of the engine's JSON scorer protocol."""
    features = [{"name": scorer.name, "weight": scorer.weight}]
    return json.dumps({"name": scorer.name, "features": features}), scorer._respond
