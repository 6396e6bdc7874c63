"""Forecasters by name. Each is imported only when asked for: some take a second to load."""

import pkgutil
from importlib import resources
from pathlib import Path

from banksman.ml.errors import InputError, blaming
from banksman.ml.files.text import read_bytes
from banksman.ml.forecasters.interface import Forecaster
from banksman.ml.forecasters.model_file import ModelFile

DEFAULT_MODEL = "mixture"

_PACKAGE = "banksman.ml.forecasters"
_FORMULAS = {
    "constant-velocity": "constant_velocity:ConstantVelocity",
    "kalman": "kalman:KalmanFilter",
    "polynomial": "polynomial:PolynomialRegression",
}
_FITTED = {
    "mixture": "mixture:MixtureNetwork",
    "routes": "routes:RouteForecaster",
    "hmm": "hmm:SegmentHmm",
}
_SHIPPED = ["mixture", "hmm"]
MODEL_NAMES = [*_SHIPPED, *_FORMULAS]


def by_name(name: str) -> Forecaster:
    if name in _FORMULAS:
        return pkgutil.resolve_name(f"{_PACKAGE}.{_FORMULAS[name]}")()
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
    if model in MODEL_NAMES:
        return by_name(model)
    if not Path(model).exists():
        raise InputError(f"{model!r} is neither a model file nor one of {', '.join(MODEL_NAMES)}")
    with blaming(model):
        return from_bytes(read_bytes(Path(model)))
