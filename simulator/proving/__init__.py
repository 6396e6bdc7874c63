"""The proving ground: staged meetings of a machine and a worker, and how each is warned."""
