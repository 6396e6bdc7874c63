"""A real HTTP camera, which sends JPEGs and then misbehaves."""

import logging
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice, pairwise
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from banksman.camera import stream
from banksman.camera.pictures import BlindError
from tests.support.programs import wait_for

PASSWORD = "s3cret-word"


def number_of(frame):
    """Each picture is a flat grey that says which it is."""
    return round(frame.picture.mean() / 4)


@pytest.fixture(autouse=True)
def impatient(monkeypatch, caplog):
    monkeypatch.setattr(stream, "_RETRY_AFTER_S", 0.05)
    monkeypatch.setattr(stream, "_READ_WITHIN_S", 0.5)
    monkeypatch.delenv("http_proxy", raising=False)
    caplog.set_level(logging.INFO)


@pytest.fixture
def camera():
    """Each connection plays the next of `shows`: numbers of pictures, or an HTTP status."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            show = server.shows.pop(0) if server.shows else 503
            if isinstance(show, int):
                return self.send_error(show)
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(ConnectionError):
                for number in show:
                    jpeg = cv2.imencode(".jpg", np.full((48, 64, 3), 4 * number, np.uint8))[1]
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}"
                    self.wfile.write(f"{head}\r\n\r\n".encode() + jpeg.tobytes() + b"\r\n")
                    time.sleep(0.02)
            return None

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.address = f"http://admin:{PASSWORD}@127.0.0.1:{server.server_port}/video"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def frames_until(camera, last, frozen_after_s=60):
    frames = []
    with closing(stream.live_stream(camera.address, frozen_after_s).frames(1000)) as live:
        while not frames or number_of(frames[-1]) < last:
            frames.append(next(live))
    return frames


def test_a_slow_reader_gets_the_newest_frame_and_no_backlog(camera, caplog):
    camera.shows = [range(1, 50)]
    with closing(stream.live_stream(camera.address, 60).frames(1000)) as live:
        assert number_of(next(live)) < 49
        wait_for(lambda: "Reconnecting" in caplog.text)
        assert number_of(next(live)) == 49


def test_a_dead_stream_is_reported_and_reconnected_without_its_password(camera, caplog):
    def hanging():
        yield from range(1, 20)
        wait_for(lambda: "Nobody is being watched" in caplog.text)

    camera.shows = [hanging(), 401, 401, range(30, 60)]
    frames = frames_until(camera, 30)
    assert all(first.time_s < second.time_s for first, second in pairwise(frames))
    assert caplog.text.count("401") == 1
    assert "The picture is back" in caplog.text
    assert PASSWORD not in caplog.text


def test_a_frozen_picture_stops_the_frames_even_after_reconnecting(camera, caplog):
    reconnected_s = []

    def still_frozen():
        reconnected_s.append(time.time())
        yield from [5] * 500

    camera.shows = [[1, 2, 3, 4, *[5] * 500], still_frozen(), range(30, 60)]
    frames = frames_until(camera, 30, frozen_after_s=0.2)
    assert "the picture is frozen" in caplog.text
    assert max(each.time_s for each in frames if number_of(each) == 5) < reconnected_s[0]


def test_a_preview_of_a_refusing_camera_says_why(camera, banksman):
    camera.shows = [401]
    error = banksman("camera", camera.address, "--preview", "still.png", fails=True)
    assert "401" in error
    assert PASSWORD not in error
    mistyped = camera.address.removeprefix("http://")
    assert PASSWORD not in banksman("camera", mistyped, "--preview", "still.png", fails=True)


def test_frames_that_were_held_up_keep_their_own_time(monkeypatch):
    clock = SimpleNamespace(now_s=100.0)
    ticking = SimpleNamespace(time=lambda: clock.now_s, monotonic=lambda: clock.now_s)
    monkeypatch.setattr(stream, "time", ticking)

    def arriving(*delays_s):
        for second, delay_s in zip(count(), delays_s):
            clock.now_s = 100 + second + delay_s
            yield SimpleNamespace(time=second)

    feed = stream._timed(arriving(0, 0, 1.5, 0.6, 0, 2.5), has_clock=True)
    assert [time_s for time_s, _ in islice(feed, 5)] == pytest.approx(range(100, 105), abs=0.05)
    with pytest.raises(BlindError, match="fell behind"):
        next(feed)
