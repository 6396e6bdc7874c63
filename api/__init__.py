"""Warns site workers before they walk into a hazard or a machine reaches them."""
