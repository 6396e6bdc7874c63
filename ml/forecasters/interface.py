"""The forecaster interface. It is public: outside forecasters are written against it."""

from banksman.core.geometry.frame import SiteFrame
from banksman.core.tracking.forecaster import Forecaster, Forecasts, Histories

__all__ = ["Forecaster", "Forecasts", "Histories", "SiteFrame"]
