"""Video files, read and written."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

import av
import numpy as np
from av.container import InputContainer

from banksman.camera.pictures import Frame, Picture, size_of
from banksman.core.errors import InputError

_log = logging.getLogger(__name__)
_MILLISECONDS = Fraction(1, 1000)
_STAMP_SLACK_S = 0.002
Timed = TypeVar("Timed", bound=tuple[float, object])


class VideoFile:
    """A file's frames, in seconds from the first. A photograph is a video of one frame."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as container:
            self.duration_s = (container.duration or 0) / av.time_base
            stream = container.streams.video[0]
            self._step_s = float(1 / (stream.guessed_rate or 25))
            self._promised_frames = stream.frames

    def first_picture(self) -> Picture:
        return next(self.frames()).picture

    def frames(self, per_second: float = 1000) -> Generator[Frame, None, None]:
        for time_s, frame in thinned(self.decoded(), per_second):
            yield Frame(time_s, upright(frame))

    def decoded(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Recorders that join clips restart their clock, so only its forward steps count."""
        time_s, last_stamp_s = -self._step_s, None
        for frame in self._undamaged():
            step_s = (
                0.0 if last_stamp_s is None or frame.time is None else frame.time - last_stamp_s
            )
            time_s, last_stamp_s = time_s + (step_s if step_s > 0 else self._step_s), frame.time
            yield round(time_s, 6), frame
        if time_s < 0:
            raise InputError(f"{self.path}: has no picture that can be read")

    def _undamaged(self) -> Iterator[av.VideoFrame]:
        packets = damaged = 0
        with self._opened() as container:
            for packet in container.demux(container.streams.video[0]):
                packets += 1
                try:
                    yield from packet.decode()
                except av.InvalidDataError:
                    damaged += 1
        if lost := damaged + max(0, self._promised_frames - packets):
            _log.warning("%s: %d frames are damaged or missing, and were left out", self.path, lost)

    @contextmanager
    def _opened(self) -> Iterator[InputContainer]:
        try:
            # In full, or a name such as 10:30.mp4 would be taken for a protocol.
            with av.open(str(self.path.absolute())) as container:
                if not container.streams.video:
                    raise InputError(f"{self.path}: has no video in it")
                yield container
        except av.FFmpegError as error:
            raise InputError(f"{self.path}: cannot be read as video: {error.strerror}") from error


def upright(frame: av.VideoFrame) -> Picture:
    """As a player shows it: phones store a turn beside the pictures."""
    picture = frame.to_ndarray(format="rgb24")
    return np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90)))


def thinned(frames: Iterable[Timed], per_second: float) -> Iterator[Timed]:
    """The first frame of each of so many parts of a second."""
    last_part = None
    for frame in frames:
        part = int((frame[0] + _STAMP_SLACK_S) * per_second)
        if part != last_part:
            last_part = part
            yield frame


@contextmanager
def writing_video(path: Path) -> Iterator[Callable[[Frame], None]]:
    """H.264, with each frame at its own time."""
    if path.suffix.lower() not in (".mp4", ".mkv", ".mov"):
        raise InputError(f"{path}: a video's name must end in .mp4, .mkv or .mov")
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path.absolute()), "w") as container:
        stream = container.add_stream("libx264", options={"preset": "veryfast"})
        codec = stream.codec_context
        codec.time_base = _MILLISECONDS
        start_s: float | None = None
        stamp_ms = -1

        def write(frame: Frame) -> None:
            nonlocal start_s, stamp_ms
            if start_s is None:
                start_s = frame.time_s
                codec.width, codec.height = (side // 2 * 2 for side in size_of(frame.picture))
            encoded = av.VideoFrame.from_ndarray(frame.picture, format="rgb24")
            stamp_ms = max(stamp_ms + 1, round((frame.time_s - start_s) * 1000))
            encoded.pts, encoded.time_base = stamp_ms, _MILLISECONDS
            container.mux(stream.encode(encoded))

        try:
            yield write
        finally:
            if start_s is not None:
                container.mux(stream.encode())
