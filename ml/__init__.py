"""The core, in metres and seconds. It knows no web framework, queue, database or wall clock."""
