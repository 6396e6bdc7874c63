import importlib.util
import os

from tests.cli.conftest import banksman  # noqa: F401

if not importlib.util.find_spec("trackers") and not os.environ.get("BANKSMAN_TEST_EVERYTHING"):
    collect_ignore_glob = ["test_*.py"]
