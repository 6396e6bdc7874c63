"""The proving ground's results as tables, and as a page."""

from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path

import jinja2
import pandas as pd

from banksman.formats.csv_output import replacing
from banksman.ml.evaluation.tables import Table

_KIT = ["positions", "speed_reported"]
# A worker's next steps decide it, so it is shown by itself and left out of the totals.
_NOT_COUNTED = "crossing behind"


def tables(encounters: pd.DataFrame, edges: Mapping[float, pd.DataFrame]) -> list[Table]:
    bodies = encounters[encounters["zone"] == "body"]
    return [
        _overall(encounters),
        _by_kind("Strikes heard, by kind", bodies[bodies["is_strike"]]),
        _by_kind("Clear cases that sound, by kind", bodies[~bodies["is_strike"]]),
        _beside_an_edge(edges),
    ]


def write(
    folder: Path, shown: Sequence[Table], encounters: pd.DataFrame, errors: Sequence[str], seed: int
) -> None:
    template = (resources.files(__package__) / "report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        tables=shown, machines=encounters["machine"].unique(), errors=errors, seed=seed
    )
    with replacing(folder / "report.html") as stream:
        stream.write(page)
    with replacing(folder / "encounters.csv") as stream:
        encounters.round(1).to_csv(stream, index=False)


def _overall(encounters: pd.DataFrame) -> Table:
    rows = []
    for (positions, has_speed), own in encounters.groupby(_KIT, sort=False):
        zones = [own[own["zone"] == zone] for zone in ("body", "circle")]
        cells = zip(*map(_summary, zones), strict=True)
        rows.append([str(positions), "yes" if has_speed else "no", *map(" / ".join, cells)])
    header = ["Positions", "Speed", "Strikes heard", "Worst kind", "Median lead, s", "Clear cases"]
    return Table("With the machine's body / with the paper's circle", header, rows)


def _summary(own: pd.DataFrame) -> list[str]:
    strikes = own[own["is_strike"]]
    clear = own[~own["is_strike"] & (own["encounter"] != _NOT_COUNTED)]
    return [
        f"{strikes['sounded'].mean():.1%}",
        f"{strikes.groupby('encounter')['sounded'].mean().min():.0%}",
        f"{strikes['lead_s'].median():.1f}",
        f"{clear['sounded'].mean():.2f}",
    ]


def _by_kind(title: str, encounters: pd.DataFrame) -> Table:
    shares = encounters.pivot_table("sounded", "encounter", _KIT, sort=False)
    grades = encounters["positions"].unique().tolist()
    rows = [
        [str(kind), *(f"{own[each, True]:.0%} / {own[each, False]:.0%}" for each in grades)]
        for kind, own in shares.iterrows()
    ]
    return Table(f"{title}: with / without reported speed", ["Encounter", *grades], rows)


def _beside_an_edge(edges: Mapping[float, pd.DataFrame]) -> Table:
    rows = [
        [
            f"{error_m:g}",
            f"{own['sounded'].mean():.1%}",
            f"{own['sounds_an_hour'].mean():.1f}",
            f"{own['share_of_time'].mean():.1%}",
        ]
        for error_m, own in edges.items()
    ]
    header = ["Mean error, m", "Sounds by the edge", "Sounds an hour", "Share of the time"]
    return Table("Ten minutes 3 m from a trench, then a walk into it", header, rows)
