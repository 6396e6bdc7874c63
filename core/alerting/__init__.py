"""From forecasts to alerts, and what mutes them."""
