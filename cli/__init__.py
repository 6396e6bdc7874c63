"""The `banksman` command. Each command imports what it needs, so that `--help` is quick."""

import gc
import logging
import os
import sys
from typing import Any

import click

from banksman.cli import backups, camera, evaluate, files, prove, service, simulate, train
from banksman.core.errors import InputError

_YOUNG_OBJECTS = 50_000


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=_Commands,
    commands=[
        service.demo,
        service.serve,
        service.token,
        service.run,
        backups.backup,
        backups.restore,
        simulate.simulate,
        prove.prove,
        files.inspect,
        train.train,
        files.predict,
        files.replay,
        evaluate.evaluate,
        camera.camera,
        camera.train_camera,
        camera.simulate_camera,
    ],
)
@click.version_option(package_name="banksman")
def main() -> None:
    """Warn site workers before they walk into a hazard or a machine reaches them."""
    # Our matrices are small: BLAS's own threads cost more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The collector's default pace walks the whole heap often enough to double the slowest replies.
    gc.set_threshold(_YOUNG_OBJECTS)
    logging.basicConfig(stream=sys.stderr, format="%(levelname)s %(message)s")
    logging.getLogger("banksman").setLevel(logging.INFO)
