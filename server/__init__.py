"""The service: API, console, storage and workers, and the command line."""
