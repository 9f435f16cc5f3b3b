"""What a translator returns."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class Segment:
    """A phrase of the translation: the source words `start:end` became `target`."""

    start: int
    end: int
    target: str
    confidence: float | None = None


@dataclass(frozen=True)
class Candidate:
    """A translation of a span, with its probability without and with the sentence's context."""

    target: str
    context_free: float
    in_context: float | None = None


@dataclass(frozen=True)
class Span:
    """The source words `start:end`, and their translations in the phrase table."""

    start: int
    end: int
    candidates: list[Candidate]


@dataclass(frozen=True)
class Hypothesis:
    """An entry of an n-best list, with its model score and unweighted feature values."""

    text: str
    score: float
    features: dict[str, list[float]]


@dataclass(frozen=True)
class MemoryMatch:
    """The closest segment of the translation memory, with its similarity from 0 to 1."""

    source: str
    target: str
    similarity: float
    exact: bool


@dataclass(frozen=True)
class Translation:
    """The translation of one sentence. Attributes other than `text` are parsed on first use."""

    text: str
    _json: str = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def to_dict(self) -> dict[str, Any]:
        """Returns the record that `polyseme translate --format json` writes."""
        return dict(json.loads(self._json))

    @cached_property
    def _record(self) -> dict[str, Any]:
        return self.to_dict()

    @property
    def score(self) -> float:
        """The model score, comparable only between translations of one sentence."""
        return float(self._record["score"])

    @property
    def features(self) -> dict[str, list[float]]:
        """The unweighted feature values, by name."""
        return dict(self._record["features"])

    @property
    def source(self) -> list[str]:
        """The source words after preprocessing, which segments and spans index."""
        return list(self._record.get("source", []))

    @property
    def unknown(self) -> list[str]:
        """The source words that no phrase table translates by themselves."""
        return list(self._record.get("unknown", []))

    @property
    def segments(self) -> list[Segment]:
        """The phrases of the translation, in target order."""
        return [Segment(**segment) for segment in self._record.get("segments", [])]

    @property
    def spans(self) -> list[Span]:
        """Every span with its candidates, if `spans` was requested."""
        return [
            Span(span["start"], span["end"], [Candidate(**item) for item in span["candidates"]])
            for span in self._record.get("spans", [])
        ]

    @property
    def n_best(self) -> list[Hypothesis]:
        """The best distinct translations, best first, if `n_best` was requested."""
        return [
            Hypothesis(record["translation"], record["score"], record["features"])
            for record in self._record.get("n_best", [])
        ]

    @property
    def confidence(self) -> float | None:
        """The estimated quality from 0 to 1, if `confidence` was requested."""
        return self._record.get("confidence")

    @property
    def memory(self) -> MemoryMatch | None:
        """The match in the translation memory, if there is one."""
        record = self._record.get("memory")
        return None if record is None else MemoryMatch(**record)


@dataclass(frozen=True)
class Evidence:
    """A context feature, such as a neighboring word, and its effect on a candidate's score."""

    description: str
    effect: float


@dataclass(frozen=True)
class FeatureTerm:
    """One summand of the model score: `value * weight`."""

    name: str
    value: float
    weight: float


@dataclass(frozen=True)
class Explanation:
    """The reasons for a translation.

    Attributes:
        translation: The translation, with its spans.
        evidence: For each segment, the context that affected it, strongest first.
        origins: For each segment, where it came from if not from the phrase table.
        terms: The summands of the model score.
    """

    translation: Translation
    evidence: list[list[Evidence]]
    origins: list[str | None]
    terms: list[FeatureTerm]


@dataclass(frozen=True)
class Update:
    """A sentence pair that the model learned after training."""

    id: int
    source: str
    target: str
