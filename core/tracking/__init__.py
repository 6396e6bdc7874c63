"""From fixes to tracks, and from tracks to forecasts."""
