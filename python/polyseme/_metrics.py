"""Translation metrics, with sacrebleu's names and argument order."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from . import _native
from ._arguments import list_lines


@dataclass(frozen=True)
class Score:
    """A corpus score. `details` has BLEU's components, and `signature` the settings."""

    name: str
    score: float
    details: str | None
    signature: str

    def __str__(self) -> str:
        return f"{self.name} = {self.score:.2f}" + (f" ({self.details})" if self.details else "")


Tokenizer = Literal["13a", "intl", "zh", "char", "none"]


def corpus_score(
    hypotheses: Iterable[str],
    references: Iterable[Iterable[str]],
    metric: str,
    *,
    tokenize: Tokenizer | None = None,
    lowercase: bool = False,
    tokenize_ter: bool = False,
) -> Score:
    """Scores translations, as `polyseme eval` does.

    Args:
        hypotheses: One translation per sentence.
        references: One or more lists, each with a reference for every sentence.
        metric: One of bleu, nist, meteor, meteor_nosyn, ter, wer, per, cder, chrf, chrf++ and
            bleu+chrf.
        tokenize: The tokenizer. The default is "13a", or "zh" or "char" for text without spaces.
        lowercase: Ignore case; NIST, METEOR and TER always do.
        tokenize_ter: Apply the tokenizer to TER too, which by convention splits at spaces only.
    """
    arguments = {
        "metric": metric,
        "tokenize": tokenize,
        "lowercase": lowercase,
        "tokenize_ter": tokenize_ter,
    }
    lists = [list_lines("each item of references", lines) for lines in references]
    return Score(*_native.score_corpus(list_lines("hypotheses", hypotheses), lists, arguments))


def corpus_bleu(
    hypotheses: Iterable[str],
    references: Iterable[Iterable[str]],
    *,
    tokenize: Tokenizer | None = None,
    lowercase: bool = False,
) -> Score:
    """Returns BLEU; see `corpus_score`."""
    return corpus_score(hypotheses, references, "bleu", tokenize=tokenize, lowercase=lowercase)


def corpus_chrf(hypotheses: Iterable[str], references: Iterable[Iterable[str]]) -> Score:
    """Returns chrF; see `corpus_score`."""
    return corpus_score(hypotheses, references, "chrf")


def corpus_ter(hypotheses: Iterable[str], references: Iterable[Iterable[str]]) -> Score:
    """Returns TER; see `corpus_score`."""
    return corpus_score(hypotheses, references, "ter")
