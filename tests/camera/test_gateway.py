"""What the camera posts, to a server that answers as it is told."""

import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from banksman.camera.gateway import Alarm, Gateway
from banksman.camera.overhead.classifier import ShapeClassifier
from banksman.camera.overhead.detector import OverheadDetector
from tests.camera.scenes import ground, save_calibration, save_video
from tests.support.programs import wait_for

DANGER = {"level": "danger", "hazard": "Pit", "role": "subject"}
TRACK = {"track": "worker-1", "coverage": "warnings_on", "alerts": [DANGER]}


def reply(evaluated=True, tracks=()):
    return 200, json.dumps({"evaluated": evaluated, "rejected": [], "tracks": tracks})


@pytest.fixture
def server():
    """Gives each of `replies` in turn, and then the last for ever."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            status, body = server.replies[: len(server.posts)][-1]
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.posts, server.replies = (
            f"http://127.0.0.1:{server.server_port}",
            [],
            [reply()],
        )
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_a_failing_server_is_reported_once_and_outlasted(server, caplog):
    caplog.set_level(logging.INFO)
    server.replies = [reply(False), (502, "Bad Gateway"), (200, "<html>"), reply(True, [TRACK])]
    heard = []
    with Gateway(server.url, "t0ken", heard.append).posting() as post:
        wait_for(lambda: post([]) or heard)
    assert heard[0] == {Alarm("danger", "worker-1", "Pit")}
    assert caplog.messages == [
        "Warnings are off: the server is not evaluating fixes",
        "Warnings are back on",
    ]


def test_an_empty_view_is_posted_but_a_dark_one_is_not(server, banksman):
    detector = OverheadDetector(ground(), ShapeClassifier.fit(np.ones((1, 37)), ["truck"]))
    Path("model.npz").write_bytes(detector.to_file().to_bytes())
    options = ["--calibration", save_calibration(), "--detector", "model.npz"]
    options += ["--server", server.url, "--token", "t0ken"]

    banksman("camera", save_video([ground() // 40] * 3), *options, fails=True)
    assert server.posts == []
    banksman("camera", save_video([ground()] * 3), *options)
    assert server.posts[0].keys() == {"sent_at", "fixes"}
    assert server.posts[0]["fixes"] == []
