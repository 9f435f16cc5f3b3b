"""The Python package and the server beside `polyseme translate`, on the same cores.

The running Python needs the package for `python`. EUROPARL_MODEL may name an existing
`europarl-200k` model with a sense model, which is not modified.
"""

import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from decoder_models import EUROPARL, prepare_europarl_sense_model
from harness import (
    DATA,
    POLYSEME,
    Argument,
    compute_speedup,
    get_work_directory,
    measure_command,
    print_comparison,
)

RUN_COUNT = 3
CONNECTION_COUNT = 4 * (os.cpu_count() or 1)
TRANSLATIONS_PER_UPDATE = 100
PYTHON_PROGRAM = """
import sys, polyseme
results = polyseme.Translator(sys.argv[1], sense=sys.argv[2]).translate_batch(sys.stdin)
sys.stdout.writelines(result.text + "\\n" for result in results)
"""


def get_europarl_model() -> Path:
    return Path(os.environ.get("EUROPARL_MODEL") or prepare_europarl_sense_model()).resolve()


def read_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def compare_python() -> None:
    model, directory = get_europarl_model(), get_work_directory("frontends")
    source, outputs = EUROPARL / "test.fr", [directory / "cli.out", directory / "python.out"]
    for sense in ("psd", "none"):
        commands: list[list[Argument]] = [
            [POLYSEME, "translate", model, "--sense", sense],
            [sys.executable, "-W", "ignore", "-c", PYTHON_PROGRAM, model, sense],
        ]
        cli, python = (
            measure_command(command, source, output, run_count=RUN_COUNT)
            for command, output in zip(commands, outputs, strict=True)
        )
        if outputs[0].read_bytes() != outputs[1].read_bytes():
            sys.exit("Python's translations differ from the command line's")
        cli_startup, python_startup = (
            measure_command(command, run_count=RUN_COUNT).wall_seconds for command in commands
        )
        ratio = (cli.wall_seconds - cli_startup) / (python.wall_seconds - python_startup)
        note = (
            f"the peer is the command line; {compute_speedup(cli, python):.0%} of its speed, or "
            f"{ratio:.0%} without start-up ({cli_startup:.2f} s and {python_startup:.2f} s)"
        )
        print_comparison(f"Python, `{sense}`", cli, python, note)


class Connection:
    """A keep-alive client. It shares the server's cores, and costs less than `http.client`."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.reader = self.socket.makefile("rb")

    def post(self, path: str, languages: tuple[str, str], **parameters: str) -> Any:
        body = json.dumps({"source": languages[0], "target": languages[1], **parameters})
        self.socket.sendall(
            f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        status, length = self.reader.readline(), 0
        while (header := self.reader.readline()).strip():
            if header.startswith(b"content-length:"):
                length = int(header[15:])
        response = json.loads(self.reader.read(length))
        if b" 200 " not in status:
            raise RuntimeError(f"{path}: {status!r} {response}")
        return response


class LoadGenerator:
    """Sends one sentence per request, on several connections."""

    def __init__(self, process_id: int, port: int, languages: tuple[str, str]) -> None:
        self.process_id, self.port, self.languages = process_id, port, languages
        self.latencies: list[float] = []
        self.request_count = 0

    def translate_lines(self, lines: list[str], has_updates: bool) -> tuple[float, list[str]]:
        """Returns the wall time and the translations. A failed request raises an exception."""
        tasks, translations = enumerate(lines, self.request_count), dict[int, str]()
        self.request_count += len(lines)

        def run_client(_: int) -> None:
            connection = Connection(self.port)
            for index, line in tasks:
                if has_updates and index % TRANSLATIONS_PER_UPDATE == 0:
                    self.check_update(connection, index)
                start = time.perf_counter()
                response = connection.post("/translate", self.languages, q=line)
                if has_updates:
                    self.latencies.append(time.perf_counter() - start)
                translations[index] = response["translatedText"]

        start = time.perf_counter()
        with ThreadPoolExecutor(CONNECTION_COUNT) as executor:
            list(executor.map(run_client, range(CONNECTION_COUNT)))
        return time.perf_counter() - start, [text for _, text in sorted(translations.items())]

    def check_update(self, connection: Connection, index: int) -> None:
        """Teaches a pair of invented words, which the next request must return."""
        word = "".join("bdfgklmnpr"[int(digit)] + "o" for digit in str(index))
        source, target = f"qx{word} qy{word}", f"zx{word} zy{word}"
        connection.post("/suggest", self.languages, q=source, s=target)
        if connection.post("/translate", self.languages, q=source)["translatedText"] != target:
            raise RuntimeError(f"the update `{source}` did not take effect")

    def check_translations(self, model: Path, source: Path) -> None:
        """Any update can change any translation, so this compares after the last one."""
        output = get_work_directory("frontends") / "cli.out"
        measure_command([POLYSEME, "translate", model], source, output)
        if self.translate_lines(read_lines(source), has_updates=False)[1] != read_lines(output):
            raise RuntimeError("the server's translations differ from the command line's")

    def get_heap_megabytes(self) -> float:
        """The server's resident memory, without the pages of mapped model files."""
        status = Path(f"/proc/{self.process_id}/status").read_text()
        return int(status.split("RssAnon:")[1].split()[0]) / 1024

    def format_summary(self) -> str:
        percentiles = statistics.quantiles(self.latencies, n=100)
        return (
            f"{len(self.latencies):,} requests; median {1000 * percentiles[49]:.1f} ms, "
            f"99th percentile {1000 * percentiles[98]:.1f} ms"
        )


@contextmanager
def start_server(model: Path, languages: tuple[str, str]) -> Iterator[LoadGenerator]:
    flags = ["--port", "0", "--learn", "--src-lang", languages[0], "--tgt-lang", languages[1]]
    command = [str(POLYSEME), "serve", str(model), *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr is not None
            line = next(line for line in process.stderr if line.startswith("Listening"))
            yield LoadGenerator(process.pid, int(line.rsplit(":", 1)[1]), languages)
        finally:
            process.terminate()


def learn_pairs(load: LoadGenerator, source_path: Path, target_path: Path) -> None:
    """Gives the model real updates, so that the command line and the server both search them."""
    connection = Connection(load.port)
    for source, target in zip(read_lines(source_path)[:200], read_lines(target_path), strict=False):
        connection.post("/suggest", load.languages, q=source, s=target)


def compare_server() -> None:
    directory = get_work_directory("frontends")
    model, source = directory / "europarl", EUROPARL / "test.fr"
    shutil.rmtree(model, ignore_errors=True)
    ignore_updates = shutil.ignore_patterns("updates*")
    shutil.copytree(get_europarl_model(), model, ignore=ignore_updates, copy_function=os.symlink)
    with start_server(model, ("fr", "en")) as load:
        learn_pairs(load, EUROPARL / "dev.fr", EUROPARL / "dev.en")
        command: list[Argument] = [POLYSEME, "translate", model]
        # The server has already opened the model, so that time is subtracted.
        startup_seconds = measure_command(command, run_count=RUN_COUNT).wall_seconds
        cli = measure_command(command, source, run_count=RUN_COUNT)
        cli_seconds = cli.wall_seconds - startup_seconds
        runs = (load.translate_lines(read_lines(source), True) for _ in range(RUN_COUNT))
        seconds = min(run_seconds for run_seconds, _ in runs)
        load.check_translations(model, source)
        print(
            f"| Server, Europarl | {cli_seconds:.2f} s | {seconds:.2f} s "
            f"| {cli_seconds / seconds:.2f} | {load.format_summary()} |"
        )


def measure_server_memory() -> None:
    directory, corpus = get_work_directory("frontends"), DATA / "localization"
    model, source = directory / "en-sw", corpus / "stream.en"
    shutil.rmtree(model, ignore_errors=True)
    measure_command([POLYSEME, "train", corpus / "train.en", corpus / "train.sw", "-o", model])
    with start_server(model, ("en", "sw")) as load:
        learn_pairs(load, corpus / "dev.en", corpus / "dev.sw")
        lines, seconds, sizes = read_lines(source), 0.0, []
        for _ in range(5):
            seconds += load.translate_lines(list(islice(cycle(lines), 20_000)), True)[0]
            sizes.append(f"{load.get_heap_megabytes():.1f}")
        load.check_translations(model, source)
        print(
            f"| Server, short messages | | {seconds:.1f} s | | heap after each 20,000 requests: "
            f"{', '.join(sizes)} MB; {load.format_summary()} |"
        )


CASES = {"python": compare_python, "server": compare_server, "memory": measure_server_memory}
