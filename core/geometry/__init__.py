"""Points, shapes and coordinate systems."""
