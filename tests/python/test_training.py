"""`polyseme.train`, `polyseme.tune`, and scorers that are Python callables."""

import shutil

import polyseme
import pytest
from support import (
    DEMO,
    RIVER_SENTENCE,
    run_manual_example,
    run_polyseme,
    translate_with_cli,
    write_lines,
)

CORPUS = [DEMO / "train.en", DEMO / "train.fr"]


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_training_equals_the_command_line(tmp_path):
    stages, word_list = {}, write_lines(tmp_path / "words.tsv", ["zebra\tzèbre"])
    summary = polyseme.train(
        *CORPUS,
        output=tmp_path / "actual",
        classifier="none",
        tgt_lang="fr-CA",
        lm_order=3,
        lm_texts=DEMO / "dev.fr",
        max_phrase_length=4,
        extra_corpora=[(DEMO / "test.en", DEMO / "test.fr")],
        corpus_weights=[1, 3],
        word_lists=word_list,
        progress=stages.__setitem__,
    )
    flags = [
        "--classifier",
        "none",
        "--tgt-lang",
        "fr-CA",
        "--lm-order",
        "3",
        "--max-phrase-length",
        "4",
        "--lm-text",
    ]
    flags += [DEMO / "dev.fr", "--corpus", DEMO / "test.en", DEMO / "test.fr"]
    flags += ["--corpus-weights", "1,3", "--word-list", word_list]
    run_polyseme("train", *CORPUS, *flags, "-o", tmp_path / "expected")
    assert read_files(tmp_path / "actual") == read_files(tmp_path / "expected")
    assert summary.pair_count == 1212 + 200 + 1
    assert stages["Aligning words"] == 1.0


def test_training_errors_have_built_in_types(tmp_path):
    output = tmp_path / "model"
    with pytest.raises(FileNotFoundError) as error:
        polyseme.train(tmp_path / "missing.en", CORPUS[1], output=output)
    assert error.value.filename == str(tmp_path / "missing.en")
    with pytest.raises(ValueError, match="1212 lines"):
        polyseme.train(CORPUS[0], DEMO / "dev.fr", output=output)
    for settings in [{"lm_order": 99}, {"max_phrase_length": 0}, {"classifier": "svm"}]:
        with pytest.raises(ValueError, match=str(*settings.values())):
            polyseme.train(*CORPUS, output=output, **settings)
    with pytest.raises(ValueError, match="tokenized"):
        polyseme.train(*CORPUS, output=output, alignment=CORPUS[0])
    (tmp_path / "notes.txt").write_text("notes")
    with pytest.raises(FileExistsError):
        polyseme.train(*CORPUS, output=tmp_path)


def test_tuning_equals_the_command_line(model_copy, dev_files, tmp_path):
    expected = shutil.copytree(model_copy, tmp_path / "expected")
    results = polyseme.tune(model_copy, *dev_files, iterations=2, n_best=10, objective="chrf")
    flags = ["--iterations", "2", "--n-best", "10", "--objective", "chrf"]
    run_polyseme("tune", expected, *dev_files, *flags)
    assert list(results) == ["none", "psd"]
    assert read_files(model_copy) == read_files(expected)
    sources, references = (path.read_text().splitlines() for path in dev_files)
    score = polyseme.corpus_chrf(translate_with_cli(model_copy, sources), [references]).score
    assert results["psd"].score == pytest.approx(score)


def score_money_sense(sentence):
    return [[("banque" in item.words) for item in span.candidates] for span in sentence.spans]


def test_scorer_decides_the_translation(model):
    def translate_with_weight(weight):
        scorer = polyseme.Scorer(score_money_sense, "money", weight)
        return polyseme.Translator(model, sense="psd", scorers=[scorer]).translate(RIVER_SENTENCE)

    assert "banque" in translate_with_weight(50.0)
    assert "banque" not in translate_with_weight(-50.0)


def test_scorer_is_tuned_beside_psd(model_copy, dev_files):
    calls = []

    def money(sentence):
        calls.append(sentence.words)
        return score_money_sense(sentence)

    settings = {"sense": "psd", "scorers": [money]}
    results = polyseme.tune(model_copy, *dev_files, iterations=1, n_best=10, **settings)
    assert results["psd+money"].is_stored
    assert len(calls) == 20
    assert "money" in polyseme.Translator(model_copy, **settings).translate_batch(["a"])[0].features
    with pytest.warns(UserWarning, match="`wsd` is not tuned"):
        polyseme.Translator(model_copy, sense="wsd")


@pytest.mark.parametrize(
    ("function", "exception", "message"),
    [
        (lambda sentence: 1 / 0, ZeroDivisionError, "division"),
        (lambda sentence: [], ValueError, "0 spans, expected"),
        (lambda sentence: [[float("nan")]], ValueError, "must be finite"),
    ],
)
def test_scorer_errors_reach_the_caller(model, function, exception, message):
    translator = polyseme.Translator(model, scorers=[polyseme.Scorer(function, "faulty")])
    with pytest.raises(exception, match=message):
        translator.translate_batch([RIVER_SENTENCE] * 4)


def test_first_example_of_the_manual(dev_files, monkeypatch, tmp_path, capsys):
    for path in [*CORPUS, *dev_files]:
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    run_manual_example("python.md")
    assert "rive" in capsys.readouterr().out.splitlines()[0]
