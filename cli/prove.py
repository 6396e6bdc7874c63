"""The proving ground's command."""

import math
from pathlib import Path
from typing import Any

import click

from banksman.cli import options
from banksman.cli.options import FILE, FOLDER


class _Error(click.FloatRange):
    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


_ERROR_M = _Error(0.01, 50)


@click.command()
@click.option(
    "--machine",
    "machines",
    multiple=True,
    help="A type, or metres: LENGTHxWIDTH, or LENGTHxWIDTHxSWING. Give it again for more.",
)
@click.option("--machine-error", type=_ERROR_M, help="Its receiver's mean error, in metres.")
@click.option("--worker-error", type=_ERROR_M, help="The workers' mean error, in metres.")
@click.option("--speed-error", type=_Error(0.01, 2), help="A phone's, in m/s. Or 0.25.")
@click.option("--signals", is_flag=True, help="Machines report their facing, and reversing.")
@click.option("--errors", type=FILE, multiple=True, help="Recorded GPS error, to be replayed.")
@click.option("--repeats", type=click.IntRange(1, 200), default=10, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=1, show_default=True)
@click.option("--output", type=FOLDER, help="Write report.html and encounters.csv here.")
@options.model
def prove(
    machines: tuple[str, ...],
    machine_error: float | None,
    worker_error: float | None,
    speed_error: float | None,
    signals: bool,
    errors: tuple[Path, ...],
    repeats: int,
    seed: int,
    output: Path | None,
    model: str | None,
) -> None:
    """Stage strikes and near passes, and report which of them sound.

    It tries a dumper and an excavator unless you name machines. Your own accuracy is shown beside
    phones and precise receivers, to show what better ones would buy.
    """
    from banksman.ml.evaluation.tables import as_text
    from banksman.simulator.proving import report
    from banksman.simulator.proving.edge import stand_then_step
    from banksman.simulator.proving.kits import body_named, kits_to_compare
    from banksman.simulator.proving.receivers import read_recorded_error
    from banksman.simulator.proving.trials import stage_encounters

    bodies = {name: body_named(name) for name in machines or ("dumper", "excavator")}
    recorded = [read_recorded_error(path) for path in errors]
    kits = kits_to_compare(machine_error, worker_error, signals, recorded, speed_error)
    forecaster = options.load_model(model, on_floor=False)
    workers = {
        kit.worker.mean_error_m: kit.worker for kit in kits if kit.worker.reports_speed
    }.values()
    with options.progress(2 * len(kits), "trials") as progress:
        encounters = stage_encounters(forecaster, bodies, kits, repeats, seed, progress)
    edges = {
        each.mean_error_m: stand_then_step(forecaster, each, 4 * repeats, seed) for each in workers
    }
    tables = report.tables(encounters, edges)
    click.echo("\n\n".join(map(as_text, tables)))
    if output:
        report.write(output, tables, encounters, [path.name for path in errors], seed)
        click.echo(f"Wrote report.html and encounters.csv to {output}", err=True)
