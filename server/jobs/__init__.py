"""The slower work, which runs in a process apart from the live engine."""
