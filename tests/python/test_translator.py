"""`polyseme.Translator`."""

import json
import multiprocessing
import pickle

import polyseme
import pytest
from distributed import LocalCluster
from support import (
    RIVER_SENTENCE,
    TIMEOUT_SECONDS,
    read_demo_lines,
    run_manual_example,
    translate_with_cli,
    write_lines,
)

LINES = read_demo_lines("test.en", 40)


@pytest.mark.parametrize(
    ("settings", "flags"),
    [({}, []), ({"sense": "none", "beam": 1}, ["--sense", "none", "--beam", "1"])],
)
def test_records_equal_those_of_the_command_line(model, settings, flags):
    lines = [*LINES, "", "Zürich 😀 %s"]
    expected = translate_with_cli(model, lines, "--spans", "--n-best", "3", *flags)
    translator = polyseme.Translator(model, **settings)
    results = translator.translate_batch(
        (f"{line}\r\n" for line in lines), n_best=3, spans=True, confidence=True
    )
    assert [result.to_dict() for result in results] == [json.loads(line) for line in expected]


def test_result_attributes(model):
    [result] = polyseme.Translator(model).translate_batch(
        ["The bank is in Xqzw."], n_best=2, spans=True, confidence=True
    )
    assert result.unknown == ["Xqzw"]
    assert [hypothesis.text == result.text for hypothesis in result.n_best] == [True, False]
    assert result.n_best[0].score == pytest.approx(result.score)
    assert result.n_best[0].features == result.features
    assert sum(segment.end - segment.start for segment in result.segments) == len(result.source)
    assert all(0 <= item.confidence <= 1 for item in [result, *result.segments])
    [bank] = [span for span in result.spans if result.source[span.start : span.end] == ["bank"]]
    assert {"banque", "rive"} <= {candidate.target for candidate in bank.candidates}


def test_translate_preserves_lines_and_html(model):
    first, second = translate_with_cli(model, LINES[:2])
    translator = polyseme.Translator(model)
    assert translator.translate("") == ""
    assert translator.translate(f"{LINES[0]}\r\n\n{LINES[1]}\n") == f"{first}\r\n\n{second}\n"
    assert translator.translate(f"<p id=a>{LINES[0]}</p>", html=True) == f"<p id=a>{first}</p>"


def test_explanation_adds_up_to_the_score(model):
    explanation = polyseme.Translator(model).explain(RIVER_SENTENCE)
    total = sum(term.value * term.weight for term in explanation.terms)
    assert total == pytest.approx(explanation.translation.score, abs=1e-3)
    assert len(explanation.evidence) == len(explanation.translation.segments)
    assert any(explanation.evidence)


def test_glossary_survives_pickling(model, tmp_path):
    glossary = write_lines(tmp_path / "terms.tsv", ["grandfather\tpapi"])
    translator = pickle.loads(pickle.dumps(polyseme.Translator(model, glossary=glossary)))
    assert "papi" in translator.translate(RIVER_SENTENCE)


def test_updates_are_stored_and_removed(model_copy):
    source, target = "The zebra is free.", "Le zèbre court en liberté."
    translator = polyseme.Translator(model_copy)
    original = translator.translate(source)
    update_id = translator.update(source, target)
    assert translator.translate_batch([source])[0].memory == polyseme.MemoryMatch(
        source, target, 1.0, True
    )
    assert translate_with_cli(model_copy, [source]) == [translator.translate(source)] == [target]
    with pytest.raises(ValueError):
        translator.update_batch([("a", "b"), (source, "")])
    with pytest.raises(TypeError, match="items"):
        translator.update_batch({"la": "the"})
    assert translator.list_updates() == [polyseme.Update(update_id, source, target)]
    translator.remove_updates([update_id])
    assert translator.translate(source) == original


def test_errors_have_built_in_types(model, tmp_path):
    with pytest.raises(FileNotFoundError, match="not a model"):
        polyseme.Translator(tmp_path)
    for settings in [{"sense": "pds"}, {"beam": -1}, {"threads": 0}, {"system": "news"}]:
        with pytest.raises(ValueError, match=str(*settings.values())):
            polyseme.Translator(model, **settings)
    translator = polyseme.Translator(model)
    with pytest.raises(TypeError, match="not a str"):
        translator.translate_batch("text")
    with pytest.raises(TypeError, match="translate_batch"):
        translator.translate(["text"])
    with pytest.raises(ValueError, match="line 2: the sentence has 20001 words"):
        translator.translate_batch(["a", "a " * 20_001])


def test_pickle_holds_the_absolute_path_and_settings(model, monkeypatch, tmp_path):
    monkeypatch.chdir(model.parent)
    data = pickle.dumps(polyseme.Translator(model.name, sense="none"))
    monkeypatch.chdir(tmp_path)
    actual = [result.text for result in pickle.loads(data).translate_batch(LINES)]
    assert len(data) < 1000
    assert actual == translate_with_cli(model, LINES, "--sense", "none")
    assert actual != translate_with_cli(model, LINES)


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_multiprocessing_after_use_in_the_parent(model, start_method):
    translator = polyseme.Translator(model)
    expected = translator.translate_batch(LINES)
    with multiprocessing.get_context(start_method).Pool(2) as pool:
        parts = pool.map_async(translator.translate_batch, [LINES[:20], LINES[20:]])
        assert parts.get(TIMEOUT_SECONDS) == [expected[:20], expected[20:]]


def test_dask_example_of_the_manual(model, monkeypatch, tmp_path):
    lines = LINES * 30
    write_lines(tmp_path / "test.fr", lines)
    monkeypatch.chdir(tmp_path)
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        addresses = {"tcp://scheduler:8786": cluster.scheduler_address, "/shared/model": str(model)}
        run_manual_example("clusters.md", addresses.items())["client"].close()
    assert (tmp_path / "test.en").read_text().splitlines() == translate_with_cli(model, LINES) * 30
