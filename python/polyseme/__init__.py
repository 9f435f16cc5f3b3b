"""Phrase-based machine translation that picks translations by context.

import polyseme

polyseme.train("corpus.fr", "corpus.en", output="model")
print(polyseme.Translator("model").translate("La banque est fermée."))
"""

from . import _native
from ._aligner import Aligner
from ._metrics import Score, corpus_bleu, corpus_chrf, corpus_score, corpus_ter
from ._results import (
    Candidate,
    Evidence,
    Explanation,
    FeatureTerm,
    Hypothesis,
    MemoryMatch,
    Segment,
    Span,
    Translation,
    Update,
)
from ._scorers import Scorer, ScorerCandidate, ScorerSentence, ScorerSpan
from ._training import TrainingSummary, train
from ._translator import Translator
from ._tuning import TuningResult, tune

__version__: str = _native.VERSION

__all__ = [
    "Aligner",
    "Candidate",
    "Evidence",
    "Explanation",
    "FeatureTerm",
    "Hypothesis",
    "MemoryMatch",
    "Score",
    "Scorer",
    "ScorerCandidate",
    "ScorerSentence",
    "ScorerSpan",
    "Segment",
    "Span",
    "TrainingSummary",
    "Translation",
    "Translator",
    "TuningResult",
    "Update",
    "corpus_bleu",
    "corpus_chrf",
    "corpus_score",
    "corpus_ter",
    "train",
    "tune",
]
