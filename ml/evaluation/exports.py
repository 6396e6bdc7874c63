"""Everything that `evaluate` writes to its folder."""

import csv
import hashlib
import json
import math
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from banksman.core.alerting.risk import RiskStep
from banksman.core.playback import Progress
from banksman.formats.csv_output import as_text, replacing, write_csv
from banksman.ml.evaluation import paper_figures
from banksman.ml.evaluation.comparison import Comparison, Results
from banksman.ml.evaluation.report import report_html
from banksman.ml.forecasters.hmm import SegmentHmm

_STATISTICS = ["mean_x", "mean_y", "variance_x", "variance_y", "covariance_xy"]


def exporting(
    comparison: Comparison, inputs: Sequence[Path], folder: Path, progress: Progress
) -> Results:
    """Run the comparison, and write its results, figures and tables."""
    results = _run_with_risk_steps(comparison, folder / "risk_steps.csv", progress)
    results["banksman_version"] = version("banksman")
    results["sha256"] = {
        str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in inputs
    }
    with replacing(folder / "results.json") as stream:
        json.dump(results, stream, indent=1)
    with replacing(folder / "report.html") as stream:
        stream.write(report_html(results))

    models, recording = results["against"]["fixes"], comparison.places[0].recording
    paper_figures.errors_figure(comparison, models).savefig(folder / "figure4.png")
    paper_figures.events_figure(recording, models).savefig(folder / "figure5.png")
    hmm = next((m for m in comparison.models.values() if isinstance(m, SegmentHmm)), None)
    if hmm:
        paper_figures.sections_figure(hmm, recording).savefig(folder / "figure2.png")
        _write_hmm(hmm, folder)
    return results


def _run_with_risk_steps(comparison: Comparison, path: Path, progress: Progress) -> Results:
    names = list(map(as_text, comparison.places[0].recording.names))
    hazards = {
        h.id: as_text(h.name) for place in comparison.places for h in place.recording.hazards
    }
    with replacing(path) as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(["model", "track", "t", "hazard", "horizon", "alpha", "m", "k", "mu"])

        def write(model: str, steps: list[RiskStep]) -> None:
            if not comparison.is_ablated(model):
                return
            horizons_s = [f"{each:g}" for each in comparison.models[model].horizons_s]
            for step in steps:
                where = (
                    as_text(model),
                    names[step.device],
                    f"{step.time_s:.3f}",
                    hazards[step.hazard],
                )
                alpha = f"{step.alpha:.4f}"
                writer.writerows(
                    (*where, horizon_s, alpha, f"{m:.3f}", f"{k:.3f}", f"{mu:.3f}")
                    for horizon_s, m, k, mu in zip(horizons_s, step.m, step.k, step.mu, strict=True)
                    if not math.isnan(m)
                )

        return comparison.run(progress, write)


def _write_hmm(hmm: SegmentHmm, folder: Path) -> None:
    points = [f"t{point}" for point in range(1, hmm.history_steps + 1)]
    rows = (
        (number, statistic, *values.round(6))
        for number, segment in enumerate(hmm.segments, 1)
        for statistic, values in zip(_STATISTICS, segment, strict=True)
    )
    write_csv(folder / "latent_segments.csv", ["segment", "statistic", *points], rows)
    targets = [f"to_{number}" for number in range(1, hmm.path_count + 1)]
    chances = ((number, *row.round(6)) for number, row in enumerate(hmm.transitions, 1))
    write_csv(folder / "transitions.csv", ["from", *targets], chances)
