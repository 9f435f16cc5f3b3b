"""The server's access rules, limits and shutdown."""

import json
import os
import select
import signal
import socket
import subprocess

import pytest
from support import POLYSEME, RIVER_SENTENCE, TIMEOUT_SECONDS, start_server, wait_until

# Takes far longer than any test waits.
SLOW_TEXTS = [RIVER_SENTENCE * 20] * 1300
SLOW_PARAMETERS = {"q": SLOW_TEXTS, "alternatives": 20}


def start_request(server, **parameters):
    connection = server.connect()
    body = json.dumps({"source": "en", "target": "fr"} | parameters)
    connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
    return connection


def test_startup_errors(model, tmp_path):
    # The address is checked before the model, which does not exist, so nothing can listen on it.
    for arguments, message in [
        ([tmp_path, "--host", "0.0.0.0"], "POLYSEME_API_KEY"),
        ([tmp_path], "not a model"),
        ([model, model], "both translate en to fr"),
    ]:
        result = subprocess.run(
            [POLYSEME, "serve", "--port", "0", *arguments],
            check=False,
            env=os.environ | {"POLYSEME_API_KEY": ""},
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        assert result.returncode == 1
        assert message in result.stderr


def test_api_key_guards_every_endpoint_that_takes_text(model_copy):
    with start_server(model_copy, "--learn", api_key="secret") as server:
        for path in ["/translate", "/detect", "/suggest", "/compare"]:
            assert server.post(path, q="a", s="b")[0] == 400
            assert server.post(path, q="a", s="b", api_key="secre")[0] == 403
            assert server.post(path, q="a", s="b", api_key="secret")[0] == 200


def test_other_origins_can_neither_teach_nor_read(model_copy):
    with start_server(model_copy, "--learn") as server:
        expected = server.translate(RIVER_SENTENCE)
        foreign_host = f"site.example:{server.port}"
        for headers in [
            {"Origin": "https://site.example"},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1"},
            {"Host": foreign_host, "Origin": f"http://{foreign_host}"},
            {"Host": "localhost.site.example"},
        ]:
            for path in ["/suggest", "/translate"]:
                assert server.post(path, headers, q=RIVER_SENTENCE, s="Non.")[0] == 403
            assert server.send("GET", "/languages", headers=headers)[0] == 403
        assert server.send("GET", "/suggest?q=a&s=b&source=en&target=fr")[0] == 405
        assert server.translate(RIVER_SENTENCE) == expected


@pytest.mark.parametrize(
    ("body", "expected_status", "message"),
    [
        ("{", 400, "Invalid JSON"),
        ("[]", 400, "Invalid JSON"),
        (" " * (2**20 + 1), 413, "exceeds 1048576 bytes"),
        (json.dumps({"q": "a" * 20_001, "source": "en", "target": "fr"}), 413, "limit is 20000"),
    ],
    ids=["truncated", "array", "large body", "long line"],
)
def test_invalid_bodies(server, body, expected_status, message):
    status, response = server.send("POST", "/translate", body, {"Content-Type": "application/json"})
    assert status == expected_status
    assert message in response["error"]


def test_stalled_and_slow_requests_time_out(model):
    with start_server(model, "--timeout", "1", "--threads", "1") as server:
        with socket.create_connection(("127.0.0.1", server.port), TIMEOUT_SECONDS) as stalled_head:
            stalled_head.sendall(b"POST /transl")
            stalled_body = server.connect()
            stalled_body.request("POST", "/translate", headers={"Content-Length": "10"})
            assert server.post("/translate", **SLOW_PARAMETERS)[0] == 503
            assert stalled_body.getresponse().status == 408
            assert stalled_head.recv(1) == b""
        assert "grand-père" in server.translate(RIVER_SENTENCE)


def test_large_request_does_not_block_a_small_one(model):
    with start_server(model, "--threads", "1", "--timeout", "600") as server:
        connection = start_request(server, **SLOW_PARAMETERS)
        for _ in range(5):
            assert "grand-père" in server.translate(RIVER_SENTENCE)
        connection.sock.setblocking(False)
        with pytest.raises(BlockingIOError):
            connection.sock.recv(1)


def test_full_queue_refuses_until_a_client_disconnects(model):
    with start_server(model, "--threads", "1", "--max-requests", "1", "--timeout", "600") as server:
        connections = [start_request(server, **SLOW_PARAMETERS) for _ in range(2)]
        [refused], _, _ = select.select(
            [item.sock for item in connections], [], [], TIMEOUT_SECONDS
        )
        assert refused.recv(12) == b"HTTP/1.1 429"
        assert server.send("GET", "/health")[0] == 200
        for connection in connections:
            connection.close()
        wait_until(lambda: server.post("/translate", q="a")[0] == 200)


def test_sigterm_finishes_a_running_request_and_no_text_is_logged(model):
    with start_server(model) as server:
        expected = server.translate(RIVER_SENTENCE)
        assert server.post("/translate", q=RIVER_SENTENCE, source="grandfather")[0] == 400
        body = json.dumps({"q": [RIVER_SENTENCE] * 50, "source": "en", "target": "fr"})
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        connection = server.connect()
        connection.request("POST", "/translate", headers=headers | {"Expect": "100-continue"})
        assert connection.sock.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        server.process.send_signal(signal.SIGTERM)
        assert server.process.stderr.readline() == "Stopping after the running requests\n"
        connection.send(body.encode())
        assert json.load(connection.getresponse()) == {"translatedText": [expected] * 50}
        assert server.process.wait(TIMEOUT_SECONDS) == 0
        assert server.process.stderr.read() == ""
