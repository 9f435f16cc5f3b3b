"""Runs the `polyseme` program and its server for the tests."""

import http.client
import json
import os
import runpy
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEMO = ROOT / "demo"
POLYSEME = Path(os.environ.get("POLYSEME", ROOT / "target" / "release" / "polyseme"))
TIMEOUT_SECONDS = 60

RIVER_SENTENCE = "My grandfather is fishing on the bank."


def run_polyseme(*arguments, stdin=""):
    command = [POLYSEME, *map(str, arguments)]
    result = subprocess.run(
        command,
        check=False,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def translate_with_cli(model, lines, *flags):
    stdin = "".join(f"{line}\n" for line in lines)
    return run_polyseme("translate", model, *flags, stdin=stdin).splitlines()


def read_demo_lines(name, count=None):
    return (DEMO / name).read_text(encoding="utf-8").splitlines()[:count]


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def run_manual_example(page, replacements=()):
    """Runs the first Python block of a page in the working directory, and returns its globals."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    code = text.split("```python\n")[1].split("```")[0]
    for old, new in replacements:
        code = code.replace(old, new)
    return runpy.run_path(str(write_lines(Path("example.py"), [code])))


def wait_until(predicate):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not predicate():
        assert time.monotonic() < deadline, "the condition was not met before the timeout"
        time.sleep(0.02)


class Server:
    def __init__(self, process, port):
        self.process = process
        self.port = port
        self.url = f"http://127.0.0.1:{port}/"

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)

    def send(self, method, path, body=None, headers=None):
        """Returns the response's status and JSON body."""
        with closing(self.connect()) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response.status, json.load(response)

    def post(self, path, headers=None, **parameters):
        body = json.dumps({"source": "en", "target": "fr"} | parameters)
        headers = {"Content-Type": "application/json"} | (headers or {})
        return self.send("POST", path, body, headers)

    def translate(self, text, **parameters):
        status, body = self.post("/translate", q=text, **parameters)
        assert status == 200, body
        return body["translatedText"]


@contextmanager
def start_server(*arguments, api_key=""):
    command = [POLYSEME, "serve", "--port", "0", *map(str, arguments)]
    environment = os.environ | {"POLYSEME_API_KEY": api_key}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            log = ""
            while not (line := process.stderr.readline()).startswith("Listening"):
                assert line, log
                log += line
            yield Server(process, int(line.rsplit(":", 1)[1]))
        finally:
            process.kill()
