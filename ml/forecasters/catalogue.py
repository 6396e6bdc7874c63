"""Forecasters by name. Each is imported only when asked for: some take a second to load."""

import pkgutil
from importlib import resources
from pathlib import Path

from banksman.core.errors import InputError, blaming
from banksman.formats.text import read_bytes
from banksman.ml.forecasters.interface import Forecaster
from banksman.ml.forecasters.model_file import ModelFile

DEFAULT_MODEL = "mixture"
DEFAULT_FLOOR_MODEL = "smoothed-velocity"

_PACKAGE = "banksman.ml.forecasters"
_FORMULAS = {
    "constant-velocity": "constant_velocity:ConstantVelocity",
    "kalman": "kalman:KalmanFilter",
    "polynomial": "polynomial:PolynomialRegression",
}
_FLOOR_FORMULAS = {
    DEFAULT_FLOOR_MODEL: "floors.straight_on:SmoothedVelocity",
    "last-step": "floors.straight_on:LastStep",
}
NETWORK_NAMES = ["ea-dd", "trajgatformer", "trajgatformer-obstacle"]
_FITTED = {
    "mixture": "mixture:MixtureNetwork",
    "routes": "routes:RouteForecaster",
    "hmm": "hmm:SegmentHmm",
    "lag-tree": "floors.lag_tree:LagTree",
} | dict.fromkeys(NETWORK_NAMES, "floors.networks:FloorNetwork")
_SHIPPED = ["mixture", "hmm"]
MODEL_NAMES = [*_SHIPPED, *_FORMULAS]
FLOOR_MODEL_NAMES = list(_FLOOR_FORMULAS)


def default_model(on_floor: bool) -> str:
    return DEFAULT_FLOOR_MODEL if on_floor else DEFAULT_MODEL


def refuse_floor_model_on_gps(name: str, on_floor: bool) -> None:
    """It would take GPS noise for movement."""
    if name in [*_FLOOR_FORMULAS, *NETWORK_NAMES, "lag-tree"] and not on_floor:
        raise InputError(f"{name} is for precise tracks in x and y, not lat and lon")


def refuse_routes_on_floor(name: str, on_floor: bool) -> None:
    """Routes belong to a place on Earth."""
    if name == "routes" and on_floor:
        raise InputError("routes is for tracks in lat and lon: on a floor, train lag-tree")


def require_suited(forecaster: Forecaster, on_floor: bool) -> Forecaster:
    refuse_floor_model_on_gps(forecaster.name, on_floor)
    refuse_routes_on_floor(forecaster.name, on_floor)
    return forecaster


def by_name(name: str) -> Forecaster:
    if formula := (_FORMULAS | _FLOOR_FORMULAS).get(name):
        return pkgutil.resolve_name(f"{_PACKAGE}.{formula}")()
    if name in _SHIPPED:
        return from_bytes((resources.files(_PACKAGE) / "fitted" / f"{name}.npz").read_bytes())
    raise InputError(f"unknown model {name!r}: choose from {', '.join(MODEL_NAMES)}")


def from_bytes(content: bytes) -> Forecaster:
    file = ModelFile.from_bytes(content)
    if file.model not in _FITTED:
        raise InputError(f"holds a model of an unknown kind, {file.model!r}")
    try:
        return pkgutil.resolve_name(f"{_PACKAGE}.{_FITTED[file.model]}").from_file(file)
    except (KeyError, ValueError) as error:
        raise InputError(f"is a damaged {file.model} model ({error})") from error


def by_name_or_file(model: str) -> Forecaster:
    names = [*MODEL_NAMES, *FLOOR_MODEL_NAMES]
    if model in names:
        return by_name(model)
    if not Path(model).exists():
        if model in _FITTED:
            raise InputError(
                f"{model} learns from your own tracks: run `banksman train TRACKS --model {model} "
                "--output FILE`, then give that file as the model"
            )
        raise InputError(f"{model!r} is neither a model file nor one of {', '.join(names)}")
    with blaming(model):
        return from_bytes(read_bytes(Path(model)))
