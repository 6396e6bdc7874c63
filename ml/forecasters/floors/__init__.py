"""Forecasters for precise positions, several times a second."""
