"""Experiments on recorded or simulated tracks, and their reports."""
