"""Models and servers that the tests share."""

import shutil

import pytest
from support import DEMO, read_demo_lines, run_polyseme, start_server, write_lines


@pytest.fixture(scope="session")
def dev_files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dev")
    names = ["dev.en", "dev.fr"]
    return [write_lines(directory / name, read_demo_lines(name, 20)) for name in names]


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """English to French, with a sense model. No test modifies it."""
    directory = tmp_path_factory.mktemp("models") / "en-fr"
    run_polyseme("train", DEMO / "train.en", DEMO / "train.fr", "-o", directory)
    return directory


@pytest.fixture
def model_copy(model, tmp_path):
    return shutil.copytree(model, tmp_path / "model")


@pytest.fixture(scope="session")
def server(model):
    with start_server(model) as server:
        yield server
