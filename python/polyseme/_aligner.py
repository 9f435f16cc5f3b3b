"""Word alignment."""

from collections.abc import Iterable

from . import _native
from ._arguments import StrPath, list_lines
from ._progress import Progress, open_job


class Aligner:
    """The word aligner of `polyseme align`, made by `train` or `load`.

    Sentences are tokenized, with spaces between their words. `threads` and `progress` are as in
    `polyseme.train`.
    """

    def __init__(self, inner: _native.Aligner) -> None:
        self._inner = inner

    @classmethod
    def train(
        cls,
        source: Iterable[str],
        target: Iterable[str],
        *,
        threads: int | None = None,
        progress: Progress = True,
    ) -> "Aligner":
        """Trains on the sentences `source` and their translations `target`."""
        sides = list_lines("source", source), list_lines("target", target)
        with open_job(threads, progress) as job:
            return cls(_native.Aligner.train(*sides, job))

    @classmethod
    def load(cls, path: StrPath) -> "Aligner":
        """Opens a file written by `save` or by `polyseme align --save`."""
        return cls(_native.Aligner.load(path))

    def save(self, path: StrPath, *, force: bool = False) -> None:
        """Writes the aligner. Without `force`, it replaces no file other than a saved aligner."""
        self._inner.save(path, force)

    def align(
        self,
        source: Iterable[str],
        target: Iterable[str],
        *,
        heuristic: str | None = None,
        threads: int | None = None,
        progress: Progress = True,
    ) -> list[list[tuple[int, int]]]:
        """Returns each pair's links as (source index, target index), counted from 0.

        `heuristic` is a symmetrization heuristic of `polyseme align`, such as "intersection".
        """
        sides = list_lines("source", source), list_lines("target", target)
        with open_job(threads, progress) as job:
            return self._inner.align(*sides, heuristic, job)
