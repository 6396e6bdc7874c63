"""Forecasters from outside the package. This runs their code, so only the command line may."""

import pkgutil
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import shapely

from banksman.core.errors import InputError
from banksman.core.geometry.frame import SiteFrame
from banksman.ml.forecasters.interface import Forecaster, Forecasts, Histories


def names_a_class(model: str) -> bool:
    return bool(re.fullmatch(r"[\w.]+:\w+", model)) and not Path(model).exists()


def load_class(model: str) -> Forecaster:
    """`module:Class`, from the current folder or anywhere else on Python's path."""
    sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(model)
    except (ImportError, AttributeError) as error:
        raise InputError(f"{model}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Forecaster)):
        raise InputError(f"{model}: must be a subclass of {Forecaster.__module__}.Forecaster")
    return _Checked(found(), model)


class _Checked(Forecaster):
    """A forecast of NaN would raise no warning, and so would pass for a quiet one."""

    def __init__(self, inner: Forecaster, model: str) -> None:
        self._inner = inner
        self.name = getattr(inner, "name", model)
        for setting in Forecaster.__annotations__.keys() - {"name"}:
            setattr(self, setting, getattr(inner, setting))

    def placed(self, frame: SiteFrame) -> Forecaster:
        return _Checked(self._inner.placed(frame), self.name)

    def among(self, obstacles: Sequence[shapely.Geometry]) -> Forecaster:
        return _Checked(self._inner.among(obstacles), self.name)

    def forecast(self, histories: Histories) -> Forecasts:
        forecasts = self._inner.forecast(histories)
        wanted = (len(histories), self.path_count, self.horizon_steps)
        if forecasts.paths.shape != wanted:
            raise InputError(
                f"{self.name}: gave paths of shape {forecasts.paths.shape}, not {wanted}"
            )
        if not forecasts.is_finite:
            raise InputError(f"{self.name}: gave a forecast that is not finite")
        return forecasts
