import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# As the command line does. Side by side, BLAS's threads only take turns from each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Hundreds of processes are started, and each would compile its libraries afresh.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

SLOW_FILES = ["test_warnings_end_to_end", "test_worker_page", "test_gateways", "test_site_learning"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a running service go to one process, so that it is started only once."""
    for item in items:
        group = item.path.stem
        if {"stack", "store"} <= set(item.fixturenames):
            group = f"{item.callspec.params['store']}-{'slow' if group in SLOW_FILES else 'quick'}"
        item.add_marker(pytest.mark.xdist_group(group))
