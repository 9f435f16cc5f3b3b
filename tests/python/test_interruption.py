"""Ctrl-C, and the release of the GIL."""

import logging
import signal
import threading
import time

import polyseme
import pytest
from support import DEMO, RIVER_SENTENCE

CORPUS = [DEMO / "train.en", DEMO / "train.fr"]


def interrupt_at(expected_stage, min_fraction):
    def receive_progress(stage, fraction):
        if stage == expected_stage and fraction >= min_fraction:
            signal.raise_signal(signal.SIGINT)

    return receive_progress


def test_signal_from_another_thread_stops_a_batch(model):
    translator = polyseme.Translator(model, threads=1, beam=1000)
    # The timer's thread can run only if the GIL is released. The batch would take many minutes.
    timer = threading.Timer(0.5, signal.raise_signal, [signal.SIGINT])
    start_time = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        translator.translate_batch([RIVER_SENTENCE * 10] * 50_000, progress=False)
    assert time.monotonic() - start_time < 10
    assert "grand-père" in translator.translate(RIVER_SENTENCE)


def test_interrupted_training_resumes(tmp_path, caplog, capfd):
    output = tmp_path / "model"
    with pytest.raises(KeyboardInterrupt):
        polyseme.train(
            *CORPUS, output=output, progress=interrupt_at("Training the sense model", 0.01)
        )
    assert not output.exists()
    assert not list(tmp_path.rglob("sense-*"))
    assert capfd.readouterr().err == ""
    with caplog.at_level(logging.INFO, "polyseme"):
        polyseme.train(*CORPUS, output=output, classifier="none")
    assert "Building the phrase table: resumed" in caplog.text


def test_interrupted_tuning_stores_nothing(model_copy):
    expected = (model_copy / "model.toml").read_text()
    with pytest.raises(KeyboardInterrupt):
        progress = interrupt_at("Tuning none", 0.0)
        polyseme.tune(model_copy, DEMO / "dev.en", DEMO / "dev.fr", progress=progress)
    assert (model_copy / "model.toml").read_text() == expected
