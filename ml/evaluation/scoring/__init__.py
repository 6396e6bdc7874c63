"""Measures of forecasts and alerts, shared by the live service and `banksman evaluate`."""
