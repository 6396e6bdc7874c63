"""The evaluation as one HTML file that needs nothing beside it."""

import base64
import io
import json
from collections.abc import Iterator
from importlib import resources
from typing import Any, NamedTuple

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from banksman.ml.evaluation.comparison import Results
from banksman.ml.evaluation.paper_figures import draw_rate, literal, new_figure
from banksman.ml.evaluation.scoring.episodes import CAUGHT_LEAD_S
from banksman.ml.evaluation.scoring.forecast_scorer import CALIBRATED_AT_S
from banksman.ml.evaluation.tables import (
    TRUTH_NAMES,
    Table,
    episode_table,
    error_table,
    horizon_table,
    whole_windows_table,
)

_DRAWN = ["against", "whole_windows"]


class Section(NamedTuple):
    title: str
    explanation: str
    figure: str
    tables: list[Table]


def report_html(results: Results) -> str:
    template = (resources.files(__package__) / "report.html").read_text(encoding="utf-8")
    parts = {
        TRUTH_NAMES[truth]: list(_sections(models, results))
        for truth, models in results["against"].items()
    }
    record = {key: value for key, value in results.items() if key not in _DRAWN}
    return jinja2.Template(template, autoescape=True).render(
        parts=parts, results=results, record=json.dumps(record, indent=1, ensure_ascii=False)
    )


def _sections(models: Results, results: Results) -> Iterator[Section]:
    yield Section(
        "What a worker feels",
        "An entry is caught if its warning began at least 3 s earlier. An episode is false if the "
        "worker never entered during it. Each fence is tuned on these very tracks to catch as many "
        "entries as the model above it, which flatters the fence. The indented rows are ablations.",
        _embedded(_episodes_figure(models)),
        [episode_table(models, "Episodes")],
    )
    whole = results.get("whole_windows") if models is results["against"]["fixes"] else None
    yield Section(
        "Forecast error",
        "From each model's best single forecast, at the fixes where all have enough history. "
        "Where routes stands beside mixture, the difference is what site learning adds.",
        _embedded(_errors_figure(models)),
        [error_table(models, "Error in metres"), *([whole_windows_table(whole)] if whole else [])],
    )
    figure = new_figure(11, 3.8)
    for chart, rate in zip(figure.subplots(1, 2), ["precision", "recall"], strict=True):
        draw_rate(chart, models, rate)
    figure.axes[0].legend(fontsize="small")
    yield Section(
        "Precision and recall by horizon",
        "An event is a second at which the forecast lies in a buffer zone. Recall of all also "
        "counts the entries whose forecast lay outside it. The constant margin is the control: "
        "the risk factor's mean, given to everyone.",
        _embedded(figure),
        [
            horizon_table(model, f"{name}, without / with the risk factor")
            for name, model in models.items()
            if model["variants"]
        ],
    )
    yield Section(
        "Lead times and calibration",
        "How early the first model's warnings came, and whether its stated chances came true.",
        _embedded(_leads_and_calibration_figure(models)),
        [],
    )


def _episodes_figure(models: Results) -> Figure:
    figure = new_figure(11, 4)
    labels = {
        "false_episodes_per_entry": "False episodes per entry",
        "warned_s_per_entry": "Warned seconds per entry",
    }
    for chart, (cost, label) in zip(figure.subplots(1, 2), labels.items(), strict=True):
        for number, (name, model) in enumerate(models.items()):
            point, spread = model["alerts"]["episodes"], model["alerts"]["intervals"]["episodes"]
            x, y = _floats([point[cost]]), 100 * _floats([point["share_caught"]])
            chart.plot(x, y, "o", color=f"C{number}", label=literal(name))
            if spread[cost]:
                chart.plot(spread[cost], [y, y], color=f"C{number}", linewidth=0.8)
                chart.plot(
                    [x, x], 100 * _floats(spread["share_caught"]), color=f"C{number}", linewidth=0.8
                )
        first = next(iter(models.values()))
        settings = [
            first["variants"]["low_sensitivity"],
            first["alerts"],
            first["variants"]["high_sensitivity"],
        ]
        _curve(
            chart,
            [each["episodes"] for each in settings],
            cost,
            ".--",
            "C0",
            "low to high sensitivity",
        )
        _curve(chart, first["fence"]["curve"], cost, ".-", "black", "fence, narrow to wide")
        chart.set(xlabel=label, ylabel="Entries caught (%)", xlim=(0, None), ylim=(None, 101))
        chart.grid(alpha=0.3)
    figure.axes[0].legend(fontsize="small")
    return figure


def _curve(
    chart: Axes, points: list[Results], cost: str, style: str, colour: str, label: str
) -> None:
    caught = 100 * _floats([each["share_caught"] for each in points])
    chart.plot(_floats([each[cost] for each in points]), caught, style, color=colour, label=label)


def _errors_figure(models: Results) -> Figure:
    figure = new_figure(11, 3.8)
    titles = {"mean_m": "Mean", "p95_m": "95th percentile"}
    for chart, (key, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        for name, model in models.items():
            errors = model["errors"]
            chart.plot(model["horizons_s"], _floats(errors[key]), ".-", label=literal(name))
            chart.fill_between(model["horizons_s"], *_bands(errors["intervals"][key]), alpha=0.2)
        chart.set(title=title, xlabel="Seconds ahead", ylabel="Error (m)", ylim=(0, None))
        chart.grid(alpha=0.3)
    figure.axes[0].legend(fontsize="small")
    return figure


def _leads_and_calibration_figure(models: Results) -> Figure:
    figure = new_figure(11, 3.8)
    leads, calibration = figure.subplots(1, 2)
    alerts = next(iter(models.values()))["alerts"]
    counts = alerts["entries_by_lead_s"]
    colours = ["C3" if lead_s < CAUGHT_LEAD_S else "C0" for lead_s in range(len(counts))]
    leads.bar(range(len(counts)), counts, color=colours)
    leads.set(
        xlabel=f"Lead in seconds ({len(counts) - 1} or more in the last bar)", ylabel="Entries"
    )
    stated, seen = (
        _floats([row[key] for row in alerts["calibration"]]) for key in ("forecast", "seen")
    )
    calibration.fill_between([0, 1], [-0.05, 0.95], [0.05, 1.05], color="grey", alpha=0.2)
    calibration.plot(stated, seen, "o-")
    calibration.vlines(stated, *_bands([row["seen"] for row in alerts["intervals"]["calibration"]]))
    calibration.set(
        xlabel=f"Stated chance of entry within {CALIBRATED_AT_S:g} s", ylabel="Share that entered"
    )
    return figure


def _floats(values: Any) -> np.ndarray:
    """None becomes NaN, which is not drawn."""
    return np.array(values, float)


def _bands(intervals: list[list[float] | None]) -> np.ndarray:
    return _floats([each or [None, None] for each in intervals]).T


def _embedded(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
