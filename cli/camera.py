"""Commands for cameras. They need the `camera` extra."""

import logging
import secrets
import signal
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from banksman.cli import options
from banksman.cli.options import FILE, FOLDER, NEW_FILE
from banksman.core.errors import InputError, blaming

if TYPE_CHECKING:
    from banksman.camera.gateway import Alarm
    from banksman.camera.stream import Live
    from banksman.camera.survey import Survey
    from banksman.camera.video import VideoFile

_log = logging.getLogger(__name__)


@contextmanager
def _needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise click.ClickException(
            f"Cameras need the `camera` extra ({error.name} is missing). In Banksman's folder, "
            "run: pip install '.[camera]'"
        ) from error
    except ImportError as error:
        raise click.ClickException(
            f"{error}. On Debian or Ubuntu, run: apt-get install libgl1 libglib2.0-0"
        ) from error


@click.command()
@click.argument("video", envvar="BANKSMAN_CAMERA")
@click.option("--calibration", type=FILE, help="JSON: pixels, and their places on the floor.")
@click.option("--output", type=NEW_FILE, help="The track file to write. A stream adds to it.")
@click.option("--server", help="Post to this server. A file is played at true speed.")
@click.option("--token", envvar="BANKSMAN_GATEWAY_TOKEN", show_envvar=True, help="A gateway's.")
@click.option("--horn", help="A command to run, again and again, while anyone is warned.")
@click.option("--preview", type=NEW_FILE, help="Save the first picture, with any calibration.")
@click.option("--annotated", type=NEW_FILE, help="Write a video with the tracks drawn on it.")
@click.option(
    "--detector",
    help="A DETR's name or folder, a YOLO's .onnx file, or a model from train-camera.  "
    "[default: facebook/detr-resnet-50]",
)
@click.option("--machine", multiple=True, help="A class of the detector's that is a machine.")
@click.option(
    "--confidence",
    type=click.FloatRange(0.01, 1, max_open=True),
    help="The score that starts a person's track.  [default: 0.98 for DETR, 0.35 for YOLO]",
)
@click.option(
    "--rate",
    type=click.FloatRange(1, 1000),
    default=10,
    show_default=True,
    help="The most frames a second to use.",
)
@click.option("--threads", type=click.IntRange(1), help="For the detector.  [default: all cores]")
@click.option(
    "--frozen-after",
    type=click.FloatRange(0.1),
    default=4,
    show_default=True,
    help="Seconds without a new picture, after which a stream is frozen.",
)
@_needing_the_extra()
def camera(
    video: str,
    calibration: Path | None,
    output: Path | None,
    server: str | None,
    token: str | None,
    horn: str | None,
    preview: Path | None,
    annotated: Path | None,
    detector: str | None,
    machine: tuple[str, ...],
    confidence: float | None,
    rate: float,
    threads: int | None,
    frozen_after: float,
) -> None:
    """Track people and machines with a fixed camera.

    VIDEO is a file, or a stream's address such as rtsp://camera.local/main. To keep a password
    off the command line, put the address in BANKSMAN_CAMERA instead.
    """
    from banksman.camera import stream, track_file
    from banksman.camera.detectors.catalogue import load_detector
    from banksman.camera.detectors.interface import NetworkSettings
    from banksman.camera.drawing import draw_fixes
    from banksman.camera.gateway import Gateway
    from banksman.camera.tracking import Tracker
    from banksman.camera.video import VideoFile, writing_video
    from banksman.camera.watching import watch

    _check_usage(click.get_current_context().params)
    source = _open(video, frozen_after)
    survey = _calibrate(source, calibration, preview)
    if survey is None or not (output or server or annotated):
        return
    if isinstance(source, VideoFile) and server:
        source = stream.at_true_speed(source)
    gateway = Gateway(server, token.strip(), _announcer(horn)) if server and token else None
    detecting = load_detector(detector, NetworkSettings(machine, confidence, threads or 0))
    # A restarted camera must not give a stranger the name of someone whom it saw before.
    suffix = "" if isinstance(source, VideoFile) else f"-{secrets.token_hex(4)}"
    tracker = Tracker(detecting.is_overhead, suffix)
    with ExitStack() as stack:
        sinks = [stack.enter_context(gateway.posting())] if gateway else []
        film = stack.enter_context(writing_video(annotated)) if annotated else None
        if output:
            opening = track_file.appending_tracks if suffix else track_file.writing_tracks
            sinks.append(stack.enter_context(opening(output)))
        frames = stack.enter_context(closing(source.frames(rate)))
        if isinstance(source, VideoFile):
            advance = stack.enter_context(options.progress(round(source.duration_s), "s of video"))
        else:
            advance = id
            stack.enter_context(_until_stopped())
        counts, done_s = Counter[str](), 0
        for frame, fixes in watch(frames, survey, detecting, tracker):
            counts.update(frames=1, blind=fixes is None, fixes=len(fixes or []))
            for sink in sinks if fixes is not None else []:
                sink(fixes or [])
            if film:
                film(frame._replace(picture=draw_fixes(frame.picture, fixes or [])))
            advance(int(frame.time_s) - done_s)
            done_s = int(frame.time_s)
        if counts["blind"] == counts["frames"]:
            raise InputError("the camera was blind in every frame")
    click.echo(
        "{fixes:,} fixes in {frames:,} frames; blind in {blind:,}".format_map(counts), err=True
    )


def _check_usage(given: dict[str, object]) -> None:
    wants_tracks = given["output"] or given["server"] or given["annotated"]
    if not given["calibration"] and (wants_tracks or not given["preview"]):
        raise click.UsageError("Give --calibration. --preview saves a picture to match points on.")
    if given["server"] and not given["token"]:
        raise click.UsageError("--server needs --token, which comes with making a gateway.")
    if given["horn"] and not given["server"]:
        raise click.UsageError("--horn needs --server, which gives the warnings.")
    files = ["video", "calibration", "detector", "output", "preview", "annotated"]
    paths = {name: Path(str(given[name])).resolve() for name in files if given[name]}
    for name in ("output", "preview", "annotated"):
        if list(paths.values()).count(paths.get(name, Path())) > 1:
            raise click.UsageError(f"--{name} would overwrite another of the files given.")


def _open(video: str, frozen_after_s: float) -> "VideoFile | Live":
    from banksman.camera.stream import live_stream
    from banksman.camera.video import VideoFile

    if "://" in video:
        return live_stream(video, frozen_after_s)
    if not Path(video).is_file():
        name = "VIDEO" if {"@", "="} & set(video) else video  # It may hold a password.
        raise InputError(
            f"{name} is neither a file nor an address such as rtsp://camera.local/main"
        )
    return VideoFile(Path(video))


def _calibrate(
    source: "VideoFile | Live", path: Path | None, preview: Path | None
) -> "Survey | None":
    from banksman.camera.calibration import Calibration
    from banksman.camera.drawing import draw_preview, save_picture
    from banksman.camera.pictures import size_of
    from banksman.camera.survey import read_survey

    survey = None
    if path:
        with blaming(path):
            survey = read_survey(path)
            click.echo(f"Calibration: {Calibration(survey).describe()}", err=True)
    if preview:
        picture = source.first_picture()
        if survey:
            with blaming(path):
                picture = draw_preview(picture, Calibration(survey.at_size(*size_of(picture))))
        save_picture(preview, picture)
        click.echo("Wrote {}, {}×{} pixels".format(preview, *size_of(picture)), err=True)
    return survey


def _announcer(horn_command: str | None) -> Callable[[set["Alarm"]], None]:
    from banksman.camera.horn import Horn

    horn = Horn(horn_command) if horn_command else None
    announced: set[Alarm] = set()

    def announce(alarms: set["Alarm"]) -> None:
        nonlocal announced
        if alarms and horn:
            horn.sound()
        for level, track, hazard in sorted(alarms - announced):
            click.echo(f"{level:8}{track}: {hazard}")
        announced = alarms

    return announce


@contextmanager
def _until_stopped() -> Iterator[None]:
    """A stream ends by Ctrl-C or by its service manager, and its files are then finished."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGTERM, before)


@click.command("train-camera")
@click.argument("labels", type=FILE)
@click.option("--empty-floor", type=FILE, help="A picture from the camera, with nothing in view.")
@click.option("--output", type=NEW_FILE, required=True, help="The model file to write.")
@_needing_the_extra()
def train_camera(labels: Path, empty_floor: Path | None, output: Path) -> None:
    """Teach an overhead camera its site's vehicles. LABELS is a CSV file of clip,t,u,v,type."""
    from banksman.camera.overhead.training import read_labels, train
    from banksman.camera.video import VideoFile

    floor = VideoFile(empty_floor).first_picture() if empty_floor else None
    with blaming(labels):
        read = read_labels(labels)
        with options.progress(len(read), "labels") as progress:
            detector, categories = train(read, floor, progress)
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(detector.to_file().to_bytes())
    for category, count in sorted(Counter(categories).items()):
        click.echo(f"{count:6} shapes of {category}")
    if "worker" not in categories:
        _log.warning("No label says worker, so this detector will not see people")


@click.command("simulate-camera")
@click.argument("scenario", default="depot")
@click.option("--seed", type=click.IntRange(0), help="Instead of the scenario's own.")
@click.option("--duration", type=int, help="In seconds, instead of the scenario's own.")
@click.option("--output", type=FOLDER, required=True, help="Write the video and its files here.")
@_needing_the_extra()
def simulate_camera(scenario: str, seed: int | None, duration: int | None, output: Path) -> None:
    """Film a scenario from above: a synthetic video, with all that is needed to track it."""
    from banksman.simulator.overhead import Film, OverheadCamera
    from banksman.simulator.scenario import load_scenario

    chosen = load_scenario(scenario, seed=seed, duration_s=duration)
    film = Film(chosen, OverheadCamera(chosen))
    with options.progress(len(film.times_s), "frames") as progress:
        film.write(output, progress)
    click.echo(f"Wrote {len(film.times_s):,} synthetic frames to {output}", err=True)
