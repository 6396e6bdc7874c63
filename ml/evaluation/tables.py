"""A comparison's results as tables."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from banksman.ml.evaluation.comparison import Results

TRUTH_NAMES = {"fixes": "the tracks' later fixes", "true_positions": "true positions"}
_RATES = ["precision", "recall", "accuracy"]
_LINE_HORIZONS_S = [1.2, 2.0, 4.0]


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: list[list[str]]


def tables(results: Results) -> Iterator[Table]:
    if results.get("whole_windows"):
        yield whole_windows_table(results["whole_windows"])
    for truth, models in results["against"].items():
        against = f"against {TRUTH_NAMES[truth]}"
        yield error_table(models, f"Forecast error in metres, {against}")
        yield episode_table(models, f"What a worker feels, {against}")
        for number, (name, model) in enumerate(models.items()):
            if number == 0 or name == "hmm":
                yield horizon_table(
                    model, f"{name} by horizon, without / with the risk factor, {against}"
                )


def whole_windows_table(models: Results) -> Table:
    rows = []
    for name, model in models.items():
        worst_m = dict(zip(model["horizons_s"], model["mean_plus_3_sigma_m"], strict=True))
        errors_m = [model["ade_m"], model["fde_m"], *map(worst_m.get, _LINE_HORIZONS_S)]
        rows.append([name, str(model["forecasts"]), *(_number(m, ".3f") for m in errors_m)])
    header = [
        "Model",
        "Forecasts",
        "ADE",
        "FDE",
        *(f"Mean + 3σ, {s:g} s" for s in _LINE_HORIZONS_S),
    ]
    return Table("Error in metres, with 2.8 s of history and a whole future", header, rows)


def error_table(models: Results, title: str) -> Table:
    rows = []
    for name, model in models.items():
        errors, spread = model["errors"], model["errors"]["intervals"]
        middle = len(model["horizons_s"]) // 2 - 1
        cells = [
            _estimate(errors[key][step], spread[key][step], ".2f")
            for key in ("mean_m", "p95_m")
            for step in (middle, -1)
        ]
        horizons = f"{model['horizons_s'][middle]:g} s, {model['horizons_s'][-1]:g} s"
        rows.append([name, horizons, *cells, _number(errors["ade_m"], ".2f")])
    header = [
        "Model",
        "Horizons",
        "Mean, halfway",
        "Mean, last (FDE)",
        "95th, halfway",
        "95th, last",
        "ADE",
    ]
    return Table(title, header, rows)


def episode_table(models: Results, title: str) -> Table:
    rows = []
    for name, model in models.items():
        rows.append(_episode_row(name, model["alerts"]))
        rows.append(_episode_row(f"  fence at +{model['fence']['margin_m']:g} m", model["fence"]))
        rows += [_episode_row(f"  {k.replace('_', ' ')}", v) for k, v in model["variants"].items()]
    header = ["Model", "Entries", "Caught", "False episodes per entry", "Warned s per entry"]
    return Table(title, header, rows)


def horizon_table(model: Results, title: str) -> Table:
    rows = []
    control = model["variants"].get("constant_margin")
    for step, row in enumerate(model["alerts"]["by_horizon"]):
        plain, adjusted = row["without_risk_factor"], row["with_risk_factor"]
        events = sum(count for key, count in adjusted.items() if key.endswith("tives"))
        rates = [
            f"{_number(plain[key])} / {_number(adjusted[key])}"
            for key in [*_RATES, "recall_of_all"]
        ]
        rows.append([f"{row['horizon_s']:g} s", str(events), *rates])
        if control:
            constant = control["by_horizon"][step]["with_risk_factor"]
            rows[-1].append(", ".join(_number(constant[key]) for key in _RATES[:2]))
    header = ["Horizon", "Events", "Precision", "Recall", "Accuracy", "Recall of all"]
    return Table(title, [*header, "Constant margin: P, R"] if control else header, rows)


def as_text(table: Table) -> str:
    rows = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([table.title, *lines])


def _episode_row(label: str, summary: Results) -> list[str]:
    rates, spread = summary["episodes"], summary["intervals"]["episodes"]
    styles = {"share_caught": ".1%", "false_episodes_per_entry": ".2f", "warned_s_per_entry": ".1f"}
    cells = [_estimate(rates[key], spread[key], style) for key, style in styles.items()]
    return [label, str(rates["entries"]), *cells]


def _estimate(value: float | None, interval: Any, style: str) -> str:
    if value is None or interval is None:
        return _number(value, style)
    return f"{value:{style}} ({interval[0]:{style}} to {interval[1]:{style}})"


def _number(value: float | None, style: str = ".1%") -> str:
    return "-" if value is None else format(value, style)
