import pytest
from playwright.sync_api import expect, sync_playwright

from banksman.server.settings import Settings
from banksman.server.storage.migrate import migrated
from tests.support.programs import Postgres, Redis, find_program
from tests.support.stack import Site, Stack

# As in `wait_for`, the limit only keeps a broken test from hanging.
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def store(request):
    return request.param


@pytest.fixture(scope="session")
def new_stack(request, store, tmp_path_factory):
    """Starts the service on a database of its own: SQLite alone, or PostgreSQL with Redis."""

    def start(add_finalizer, **settings):
        if store == "postgresql":
            redis = Redis()
            add_finalizer(redis.crash)
            database_url = request.getfixturevalue("postgres").new_database()
            settings |= {"database_url": database_url, "broker_url": redis.url}
        started = Stack(tmp_path_factory.mktemp("stack"), **settings)
        add_finalizer(started.stop)
        return started

    return start


@pytest.fixture(scope="session")
def stack(request, new_stack):
    """Shared, so each test makes its own site."""
    return new_stack(request.addfinalizer)


@pytest.fixture
def own_stack(request, new_stack):
    return new_stack(request.addfinalizer)


@pytest.fixture
def database(request, store, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if store == "postgresql" else ""
    with migrated(Settings(data_dir=str(tmp_path), database_url=url)) as opened:
        yield opened


@pytest.fixture
def site(stack):
    return Site(stack.admin)


@pytest.fixture(scope="session")
def browser():
    program = find_program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-quic", "--disable-gpu"]
        )


@pytest.fixture
def page(browser):
    """A page that fails its test on any script error or blocked resource."""
    errors = []
    with browser.new_context(
        viewport={"width": 1280, "height": 800}, ignore_https_errors=True
    ) as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: errors.append(str(error)))
        opened.on("console", lambda m: "Content Security" in m.text and errors.append(m.text))
        yield opened
    assert errors == []
