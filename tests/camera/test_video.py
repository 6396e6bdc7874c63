import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest

from banksman.camera.video import VideoFile
from tests.camera.scenes import ground, save_calibration, save_video

SMALL = ground((64, 48))


@pytest.mark.usefixtures("banksman")
def test_a_fast_video_is_thinned_and_keeps_its_times():
    video = VideoFile(Path(save_video([SMALL] * 25, "10:30 café.mp4", per_second=25)))
    assert [each.time_s for each in video.frames(5)] == [0, 0.2, 0.4, 0.6, 0.8]
    assert len(list(video.frames(30))) == 25


@pytest.mark.usefixtures("banksman")
def test_a_phone_held_upright_gives_upright_pictures():
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[:, :16] = 255
    with av.open("phone.mp4", "w") as container:
        stream = container.add_stream("libx264", width=64, height=48)
        stream.set_display_rotation(-90)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(picture)), *stream.encode()])
    upright = VideoFile(Path("phone.mp4")).first_picture()
    assert upright.shape == (64, 48, 3)
    assert upright[:12].min() > 200


@pytest.mark.usefixtures("banksman")
def test_a_recording_that_was_cut_short_gives_what_it_has_and_says_so(caplog):
    with av.open("whole.avi", "w") as container:
        stream = container.add_stream("mjpeg", rate=10, width=640, height=480, pix_fmt="yuvj420p")
        for _ in range(20):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(ground())))
    whole = Path("whole.avi").read_bytes()
    Path("cut.avi").write_bytes(whole[: len(whole) // 2])
    assert 5 < len(list(VideoFile(Path("cut.avi")).frames())) < 15
    assert "damaged or missing" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["notes.mp4", "--preview", "still.png"], "notes.mp4: cannot be read as video"),
        (["gone.mp4"], "gone.mp4 is neither a file nor an address"),
        (["video.mp4", "--annotated", "./video.mp4"], "--annotated would overwrite"),
        (["video.mp4", "--server", "http://127.0.0.1"], "--server needs --token"),
        (["video.mp4", "--output", "t.csv", "--detector", "best.pt"], "export it to ONNX"),
        (["video.mp4", "--output", "t.csv", "--detector", "gone.onnx"], "neither a file nor"),
        (["video.mp4", "--output", "t.csv", "--detector", "notes.mp4"], "not a Banksman model"),
    ],
)
def test_mistakes_are_named(banksman, arguments, reason):
    save_video([ground()])
    Path("notes.mp4").write_text("not a video")
    assert reason in banksman("camera", *arguments, "--calibration", save_calibration(), fails=True)


def test_the_base_install_names_the_missing_extra():
    script = "import sys; sys.modules.update(av=None, cv2=None)\nimport banksman.cli as c; c.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "camera", "video.mp4"], capture_output=True
    )
    assert b"pip install '.[camera]'" in done.stderr
    assert b"Traceback" not in done.stderr
