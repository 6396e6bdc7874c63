"""Rashid and Behzadan's figures 2, 4 and 5, drawn from the tracks at hand."""

from itertools import islice

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from banksman.core.recording import Recording
from banksman.ml.evaluation.comparison import Comparison, Results
from banksman.ml.forecasters.hmm import SegmentHmm, normalise, section_chains
from banksman.ml.training.clean_tracks import regular_runs

_SECTIONS_DRAWN = 150
_TRACKS_DRAWN = 12
_LINE_STYLES = ["-", "--", ":", "-."]


def new_figure(width_in: float, height_in: float) -> Figure:
    return Figure((width_in, height_in), dpi=120, layout="constrained")


def literal(name: str) -> str:
    """Matplotlib reads dollars as mathematics, and hides labels that begin with an underscore."""
    return name.replace("$", r"\$").replace("_", " ")


def sections_figure(hmm: SegmentHmm, recording: Recording) -> Figure:
    """Figure 2: sections as walked, the same normalised, and the latent segments."""
    figure = new_figure(13, 4.2)
    walked, normalised, latent = figure.subplots(1, 3)
    chains = (c for run in regular_runs(recording) for c in section_chains(run, hmm.history_steps))
    sections = np.array(list(islice((s for chain in chains for s in chain), _SECTIONS_DRAWN)))
    sections = sections.reshape(-1, hmm.history_steps)
    for axes, lines in [(walked, sections), (normalised, normalise(sections))]:
        axes.plot(lines.real.T, lines.imag.T, linewidth=0.7)
    for number, (mean_x, mean_y, *_) in enumerate(hmm.segments, 1):
        latent.plot(mean_x, mean_y, ".-")
        latent.annotate(f" {number}", (mean_x[-1], mean_y[-1]))
    walked.set(title="Sections", xlabel="East (m)", ylabel="North (m)")
    normalised.set(title="Normalised", xlabel="Along (first steps)", ylabel="Across")
    latent.set(title="Latent segments", xlabel="Along (first steps)", ylabel="Across")
    for axes in figure.axes:
        axes.set_aspect("equal", adjustable="datalim")
    return figure


def errors_figure(comparison: Comparison, models: Results) -> Figure:
    """Figure 4: the first three tracks, and each model's 95th-percentile error on them."""
    names = list(next(iter(models.values()))["errors"]["p95_m_of_first_tracks"])
    figure = new_figure(4.3 * max(len(names), 2), 7.5)
    maps, charts = figure.subplots(2, len(names), squeeze=False, sharey="none")
    for name, route, chart in zip(names, maps, charts, strict=True):
        for recording in (place.recording for place in comparison.places):
            _draw_track(route, recording, recording.names.index(name))
        route.set(title=literal(name), xlabel="East (m)", ylabel="North (m)")
        for label, model in models.items():
            error_m = np.array(model["errors"]["p95_m_of_first_tracks"][name], float)
            chart.plot(model["horizons_s"], error_m, ".-", label=literal(label))
        chart.set(xlabel="Seconds ahead", ylabel="95th-percentile error (m)", ylim=(0, None))
        chart.grid(alpha=0.3)
    charts[0].legend()
    return figure


def events_figure(recording: Recording, models: Results) -> Figure:
    """Figure 5: the site, then precision, recall and accuracy with and without the risk factor."""
    figure = new_figure(11, 8)
    site, *charts = figure.subplots(2, 2).flat
    for device in islice(recording.kinds, _TRACKS_DRAWN):
        _draw_track(site, recording, device)
    for hazard in recording.hazards:
        if hazard.carrier is None:
            for part in shapely.get_parts(hazard.core.buffer(hazard.radius_m)):
                site.fill(*part.exterior.xy, color="tab:red", alpha=0.2, linewidth=0)
    site.set(
        title="Tracks and hazard zones (machines in black)", xlabel="East (m)", ylabel="North (m)"
    )
    for chart, rate in zip(charts, ["precision", "recall", "accuracy"], strict=True):
        draw_rate(chart, models, rate)
    charts[0].legend(fontsize="small")
    return figure


def draw_rate(chart: Axes, models: Results, rate: str) -> None:
    ablated = [(name, model) for name, model in models.items() if model["variants"]]
    for number, (name, model) in enumerate(ablated):
        lines = [
            ("with the risk factor", model["alerts"], "with_risk_factor"),
            ("without", model["alerts"], "without_risk_factor"),
            ("constant margin", model["variants"]["constant_margin"], "with_risk_factor"),
        ]
        for style, (label, summary, variant) in zip(_LINE_STYLES, lines, strict=False):
            shares = np.array([row[variant][rate] for row in summary["by_horizon"]], float)
            label = f"{literal(name)}, {label}"
            chart.plot(model["horizons_s"], 100 * shares, style, color=f"C{number}", label=label)
    chart.set(title=rate.capitalize(), xlabel="Seconds ahead", ylabel="%")
    chart.grid(alpha=0.3)


def _draw_track(axes: Axes, recording: Recording, device: int) -> None:
    positions = recording.only(recording.devices == device).positions()
    colour = "black" if recording.kinds.get(device) == "machine" else None
    axes.plot(positions.real, positions.imag, linewidth=0.7, color=colour)
    axes.set_aspect("equal", adjustable="datalim")
