"""Reports in, forecasts and alert events out: the same code live and on files."""
