"""LibreTranslate's API."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from deep_translator import LibreTranslator
from libretranslatepy import LibreTranslateAPI
from support import (
    RIVER_SENTENCE,
    read_demo_lines,
    run_polyseme,
    start_server,
    translate_with_cli,
    wait_until,
    write_lines,
)

LINES = [*read_demo_lines("test.en", 20), "Zürich & co + 100% 😀"]


def test_existing_clients_equal_the_command_line(server, model):
    expected = translate_with_cli(model, LINES)
    client = LibreTranslateAPI(server.url)
    assert [client.translate(line, "en", "fr") for line in LINES] == expected
    assert client.detect(RIVER_SENTENCE)[0] == {"language": "en", "confidence": 100}
    assert client.detect("Mon grand-père pêche sur la rive.")[0]["language"] == "fr"
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["fr"]},
        {"code": "fr", "name": "French", "targets": []},
    ]
    deep_client = LibreTranslator("en", "fr", api_key="unused", custom_url=server.url)
    assert deep_client.translate_batch(LINES) == expected


def test_multipart_form_and_line_endings(server, model):
    first, second = translate_with_cli(model, LINES[:2])
    fields = {"q": f"{LINES[0]}\r\n\r\n{LINES[1]}", "source": "EN-us", "target": "fr"}
    files = {name: (None, value) for name, value in fields.items()}
    response = requests.post(server.url + "translate", files=files)
    assert response.json() == {"translatedText": f"{first}\r\n\r\n{second}"}


def test_lists_alternatives_and_detection_follow_the_shape_of_q(server):
    _, single = server.post("/translate", q=RIVER_SENTENCE, source="auto", alternatives="3")
    assert single["detectedLanguage"] == {"language": "en", "confidence": 100}
    assert single["translatedText"] == server.translate(RIVER_SENTENCE)
    assert len(set(single["alternatives"]) - {single["translatedText"]}) == 3
    _, batch = server.post("/translate", q=[RIVER_SENTENCE, ""], source="auto", alternatives=3)
    assert batch == {
        "translatedText": [single["translatedText"], ""],
        "alternatives": [single["alternatives"], []],
        "detectedLanguage": [single["detectedLanguage"]] * 2,
    }
    assert server.translate("Je vais payer.", source="auto") == "Je vais payer."
    assert server.send("GET", "/health") == (200, {"status": "ok"})


def test_html_keeps_its_markup(server, model):
    [expected] = translate_with_cli(model, ['The <a href="/the bank">bank</a> is closed.'])
    template = "<h1>{}</h1>\n<script>the('bank')</script><p>&lt;script&gt;</p>"
    html = template.format('The\n<a href="/the bank">b&#97;nk</a> is closed.')
    assert server.translate(html, format="html") == template.format(expected)
    assert "<code>the bank</code> est" in server.translate(
        "<code>the bank</code> is.", format="html"
    )


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"q": ""}, "missing q parameter"),
        ({"q": [1]}, "list of strings"),
        ({"target": None}, "missing target parameter"),
        ({"source": "de"}, "de to fr is not supported"),
        ({"source": "auto", "target": "de"}, "de is not supported"),
        ({"format": "pdf"}, "pdf format is not supported"),
        ({"alternatives": 21}, "<= 20"),
    ],
)
def test_invalid_parameters(server, parameters, message):
    status, body = server.post("/translate", **{"q": "a"} | parameters)
    assert status == 400
    assert message in body["error"]


def test_glossary(model, tmp_path):
    glossary = write_lines(tmp_path / "terms.tsv", ["grandfather\tpapi"])
    with start_server(model, "--glossary", glossary) as server:
        assert "papi" in server.translate(RIVER_SENTENCE)


def test_suggestions_need_the_learn_flag(server):
    assert server.post("/suggest", q="a", s="b")[0] == 403


def test_concurrent_suggestions_and_translations(model_copy):
    def teach_and_translate(word):
        source, target = f"The {word} is free.", f"Voici {word[::-1]}."
        assert server.post("/suggest", q=source, s=target) == (200, {"success": True})
        assert server.translate(source) == target
        return source, target

    with start_server(model_copy, "--learn") as server, ThreadPoolExecutor(4) as executor:
        words = [f"zeb{letter}" for letter in "abcdefghijkl"]
        sources, targets = zip(*executor.map(teach_and_translate, words), strict=True)
        assert server.post("/suggest", q="one\ntwo", s="un")[0] == 400
    assert translate_with_cli(model_copy, sources) == list(targets)


def test_several_models_and_reloading(model, tmp_path):
    def train_model(translation):
        source = write_lines(tmp_path / "corpus.de", ["haus", "ein haus"])
        target = write_lines(tmp_path / "corpus.fr", [translation, f"une {translation}"])
        flags = ["--classifier", "none", "--tokenized", "-o", tmp_path / "de-fr"]
        run_polyseme("train", source, target, *flags)

    train_model("maison")
    with start_server(model, tmp_path / "de-fr", "--src-lang", "de", "--tgt-lang", "fr") as server:
        assert server.translate("haus", source="auto") == "maison"
        assert server.translate("<b>haus</b>", source="de", format="html") == "<b>maison</b>"
        assert "grand-père" in server.translate(RIVER_SENTENCE, source="auto")
        (tmp_path / "de-fr" / "model.toml").write_text("format =")
        assert "still serving the previous model" in server.process.stderr.readline()
        assert server.translate("haus", source="de") == "maison"
        train_model("demeure")
        wait_until(lambda: server.translate("haus", source="de") == "demeure")
