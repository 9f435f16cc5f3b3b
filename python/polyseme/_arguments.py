"""Argument types and conversions that several functions share."""

import os
from collections.abc import Iterable
from typing import Literal, TypeAlias

StrPath: TypeAlias = str | os.PathLike[str]
Sense: TypeAlias = Literal["none", "wsd", "psd", "joint"]
InputFormat: TypeAlias = Literal["text", "tagged", "conllu"]


def list_paths(paths: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def list_lines(name: str, lines: Iterable[str]) -> list[str]:
    """Refuses a single string, which would otherwise be a sequence of one-character lines."""
    if isinstance(lines, str):
        raise TypeError(f"{name} must be an iterable of strings, not a str")
    return list(lines)
