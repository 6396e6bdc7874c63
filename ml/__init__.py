"""What learns, forecasts or scores."""
