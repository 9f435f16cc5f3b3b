"""Receives the engine's progress on the calling thread."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

Progress: TypeAlias = bool | Callable[[str, float], object]

_LOGGER = logging.getLogger("polyseme")


class ProgressReporter:
    """Forwards each stage's completed fraction to a callback or a progress bar."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._stage: str | None = None
        self._bar: Any = None

    def start_stage(self, name: str) -> None:
        self.close_stage()
        self._stage = name
        if self._progress is True:
            # Imported on first use, because it takes longer than the rest of the package.
            from tqdm.auto import tqdm

            bar_format = "{l_bar}{bar}| {elapsed}<{remaining}"
            self._bar = tqdm(desc=name, total=1.0, bar_format=bar_format, disable=None, delay=0.5)
        self.set_fraction(0.0)

    def set_fraction(self, fraction: float) -> None:
        if self._bar is not None:
            self._bar.update(min(fraction, 1.0) - self._bar.n)
        elif self._stage is not None and callable(self._progress):
            self._progress(self._stage, fraction)

    def finish_stage(self) -> None:
        self.set_fraction(1.0)
        self.close_stage()

    def close_stage(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._stage = self._bar = None

    def log_message(self, message: str) -> None:
        _LOGGER.info("%s", message)


@dataclass(frozen=True)
class JobSettings:
    threads: int | None
    reporter: ProgressReporter | None = None


@contextmanager
def open_job(threads: int | None, progress: Progress) -> Iterator[JobSettings]:
    reporter = ProgressReporter(progress)
    try:
        yield JobSettings(threads, reporter)
    finally:
        reporter.close_stage()
