"""Live pictures. Only the newest is kept, so a slow reader drops frames and is never behind."""

import logging
import math
import time
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import takewhile

import av

from banksman.camera.newest import Newest
from banksman.camera.pictures import BlindError, Frame, Picture
from banksman.camera.video import VideoFile, thinned, upright
from banksman.core.errors import InputError

_log = logging.getLogger(__name__)

# Each frame, with the Unix time at which it was taken.
Feed = Generator[tuple[float, av.VideoFrame], None, None]

_OPEN_WITHIN_S, _READ_WITHIN_S = 10.0, 3.0
_RETRY_AFTER_S = 1.0
_MAX_LAG_S = 2.0
# The most that a camera's clock may lose without that being taken for a backlog.
_CLOCK_DRIFT = 0.005
_PICTURES_REMEMBERED = 500


class Live:
    """Reads a feed in a thread of its own. With `reconnects`, it never ends."""

    def __init__(self, connect: Callable[[], Feed], reconnects: bool) -> None:
        self._connect, self._reconnects = connect, reconnects

    def frames(self, per_second: float) -> Generator[Frame, None, None]:
        newest: Newest[tuple[float, av.VideoFrame]] = Newest()
        with ThreadPoolExecutor(1) as thread, closing(newest):
            reading = thread.submit(self._read, newest)
            reading.add_done_callback(lambda _: newest.close())
            for time_s, frame in thinned(newest, per_second):
                yield Frame(time_s, upright(frame))
            reading.result()

    def first_picture(self) -> Picture:
        try:
            with closing(self._connect()) as feed:
                return upright(next(feed)[1])
        except (BlindError, StopIteration) as error:
            raise InputError(f"the camera gives no picture: {str(error) or 'it ended'}") from error

    def _read(self, newest: Newest[tuple[float, av.VideoFrame]]) -> None:
        trouble = None
        while not newest.is_closed:
            try:
                with closing(self._connect()) as feed:
                    for frame in takewhile(lambda _: not newest.is_closed, feed):
                        if trouble:
                            _log.info("The picture is back")
                            trouble = None
                        newest.put(frame)
                if newest.is_closed or not self._reconnects:
                    return
                raise BlindError("the stream ended")
            except BlindError as error:
                if str(error) != trouble:
                    _log.warning("Nobody is being watched: %s. Reconnecting", error)
                trouble = str(error)
                time.sleep(_RETRY_AFTER_S)


def live_stream(address: str, frozen_after_s: float) -> Live:
    freeze = _FreezeWatch(frozen_after_s)

    def connect() -> Feed:
        try:
            with av.open(
                address,
                options={"rtsp_transport": "tcp", "analyzeduration": "500000"},
                timeout=(_OPEN_WITHIN_S, _READ_WITHIN_S),
            ) as container:
                if not container.streams.video:
                    raise BlindError("the stream has no video")
                has_clock = not container.format.flags & av.format.Flags.no_timestamps.value
                yield from freeze.unfrozen(_timed(container.decode(video=0), has_clock))
        # The errors' full texts quote the address, password and all.
        except av.ExitError:
            raise BlindError("the camera stopped answering") from None
        except av.FFmpegError as error:
            raise BlindError(error.strerror) from None

    return Live(connect, reconnects=True)


def at_true_speed(video: VideoFile) -> Live:
    """A file, as if it were happening now."""

    def play() -> Feed:
        start_s = time.time()
        for time_s, frame in video.decoded():
            time.sleep(max(0, start_s + time_s - time.time()))
            yield start_s + time_s, frame

    return Live(play, reconnects=False)


def _timed(frames: Iterator[av.VideoFrame], has_clock: bool) -> Feed:
    """The quickest frame so far ties the camera's clock to ours. Later ones were held up."""
    offset_s, last_arrival_s = math.inf, time.monotonic()
    for frame in frames:
        arrival_s, lag_s = time.monotonic(), 0.0
        if has_clock and frame.time is not None:
            allowed_s = offset_s + _CLOCK_DRIFT * (arrival_s - last_arrival_s)
            offset_s, last_arrival_s = min(allowed_s, arrival_s - frame.time), arrival_s
            lag_s = arrival_s - frame.time - offset_s
        if lag_s > _MAX_LAG_S:
            raise BlindError("the stream fell behind the clock")
        yield time.time() - lag_s, frame


class _FreezeWatch:
    """A working sensor never gives the same picture twice, though a codec may for a while.

    It outlives a connection, or each new one would bring a frozen picture back to life.
    """

    def __init__(self, frozen_after_s: float) -> None:
        self._frozen_after_s = frozen_after_s
        self._seen: deque[int] = deque(maxlen=_PICTURES_REMEMBERED)
        self._changed_s = math.inf

    def unfrozen(self, feed: Feed) -> Feed:
        connected_s = time.monotonic()
        for time_s, frame in feed:
            now_s = time.monotonic()
            checksum = zlib.crc32(frame.to_ndarray(format="gray").tobytes())
            if checksum not in self._seen:
                self._seen.append(checksum)
                self._changed_s = now_s
            if now_s - self._changed_s < self._frozen_after_s:
                yield time_s, frame
            elif now_s - connected_s > self._frozen_after_s:
                raise BlindError("the picture is frozen")
