"""Does what examples/post_edit.rs does with Thot, in SIL Machine's default configuration.

    thot_post_edit.py train|train-untuned MODEL SOURCE TARGET
    thot_post_edit.py learn|post-edit MODEL SOURCE TARGET [SOURCE TARGET ...]

`learn` does not translate. Neither it nor `post-edit` saves the model.
"""

import json
import shutil
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from machine.corpora import TextFileTextCorpus
from machine.tokenization import LatinWordDetokenizer, LatinWordTokenizer
from machine.translation.thot import ThotSmtModel, ThotSmtModelTrainer


class UntunedTrainer(ThotSmtModelTrainer):  # type: ignore[misc, unused-ignore]
    """Keeps the default weights. Tuning them on long sentences is slow."""

    def _tune_translation_model(self, *arguments: object) -> None:
        pass


def train_model(model: Path, source: Path, target: Path, should_tune: bool) -> None:
    package = find_spec("machine")
    assert package and package.origin
    shutil.copytree(Path(package.origin).parent / "jobs/thot/thot-new-model", model)
    corpus = TextFileTextCorpus(source).align_rows(TextFileTextCorpus(target))
    tokenizer = LatinWordTokenizer()
    with (ThotSmtModelTrainer if should_tune else UntunedTrainer)(
        "hmm", corpus, model / "smt.cfg", tokenizer, tokenizer, True, True
    ) as trainer:
        trainer.train()
        trainer.save()


def learn_pairs(model: Path, paths: list[Path], should_translate: bool) -> None:
    tokenizer, detokenizer = LatinWordTokenizer(), LatinWordDetokenizer()
    with ThotSmtModel(
        "hmm", model / "smt.cfg", tokenizer, tokenizer, detokenizer, True, True
    ) as engine:
        for source_path, target_path in zip(paths[::2], paths[1::2], strict=True):
            sides = [path.read_text().splitlines() for path in (source_path, target_path)]
            for source, target in zip(*sides, strict=True):
                translation = engine.translate(source).translation if should_translate else ""
                start_time = time.perf_counter()
                engine.train_segment(source, target)
                milliseconds = (time.perf_counter() - start_time) * 1e3
                print(json.dumps({"update_ms": milliseconds, "translation": translation}))


if __name__ == "__main__":
    command, (model_path, *corpus_paths) = sys.argv[1], map(Path, sys.argv[2:])
    if command.startswith("train"):
        train_model(model_path, corpus_paths[0], corpus_paths[1], command == "train")
    else:
        learn_pairs(model_path, corpus_paths, command == "post-edit")
