"""The metrics and the aligner."""

import json

import polyseme
import pytest
from support import DEMO, read_demo_lines, run_polyseme


def test_metrics_equal_the_command_line():
    names = ["dev.fr", "test.fr", "test.en"]
    flags = ["--format", "json", "--metrics", "bleu,chrf,ter,wer"]
    expected = json.loads(run_polyseme("eval", *(DEMO / name for name in names), *flags))
    hypotheses, *references = map(read_demo_lines, names)
    bleu = polyseme.corpus_bleu(hypotheses, references)
    assert {
        "bleu": bleu.score,
        "chrf": polyseme.corpus_chrf(hypotheses, references).score,
        "ter": polyseme.corpus_ter(hypotheses, references).score,
        "wer": polyseme.corpus_score(hypotheses, references, "wer").score,
        "signature": bleu.signature,
    } == expected


@pytest.mark.parametrize(
    ("references", "exception"),
    [(["a"], TypeError), ([["a", "b"]], ValueError), ([], ValueError), ([["a"], []], ValueError)],
)
def test_references_of_the_wrong_shape_are_refused(references, exception):
    with pytest.raises(exception):
        polyseme.corpus_bleu(["a"], references)


def test_aligner_equals_the_command_line(tmp_path):
    sides = read_demo_lines("dev.en"), read_demo_lines("dev.fr")
    aligner = polyseme.Aligner.train(*sides)
    aligner.save(tmp_path / "aligner")
    alignments = polyseme.Aligner.load(tmp_path / "aligner").align(*sides, heuristic="union")
    actual = [" ".join(f"{source}-{target}" for source, target in links) for links in alignments]
    expected = run_polyseme("align", DEMO / "dev.en", DEMO / "dev.fr", "--heuristic", "union")
    assert actual == expected.splitlines()

    (tmp_path / "notes.txt").write_text("notes")
    with pytest.raises(FileExistsError):
        aligner.save(tmp_path / "notes.txt")
    with pytest.raises(ValueError):
        aligner.align(["a"], [])
