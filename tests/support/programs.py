"""Real servers and browsers for tests."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
import sqlalchemy as sa

IS_ROOT = os.geteuid() == 0


def find_program(*names, also_in=()):
    """Without the program its tests are skipped, except in CI, which must run them all."""
    path = os.pathsep.join([os.environ["PATH"], *map(str, also_in)])
    for name in names:
        if found := shutil.which(name, path=path):
            return Path(found)
    if os.environ.get("BANKSMAN_TEST_EVERYTHING"):
        pytest.fail(f"{names[0]} is not installed")
    pytest.skip(f"{names[0]} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, within_s=30.0):
    """The limit only keeps a broken test from hanging: it is no measure of speed."""
    deadline_s = time.monotonic() + within_s
    while not (outcome := condition()):
        assert time.monotonic() < deadline_s, "gave up waiting"
        time.sleep(0.05)
    return outcome


class Postgres:
    def __init__(self, durable=False):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.bin = find_program("initdb", also_in=debian).resolve().parent
        self._folder = Path(tempfile.mkdtemp(prefix="banksman-postgres-"))
        self._port = free_port()
        self._durable = durable
        self._databases = 0
        if IS_ROOT:  # PostgreSQL refuses to run as root
            shutil.chown(self._folder, "nobody")
        self._run("initdb", "--username=banksman", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()

    def start(self):
        options = f"-p {self._port} -k {self._folder} -c fsync={self._durable}"
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def remove(self):
        self.crash()
        shutil.rmtree(self._folder)

    def new_database(self):
        self._databases += 1
        engine = sa.create_engine(self._url("postgres", "+psycopg2"), poolclass=sa.NullPool)
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(f"CREATE DATABASE test_{self._databases}")
        return self._url(f"test_{self._databases}")

    def _url(self, database, driver=""):
        return f"postgresql{driver}://banksman@127.0.0.1:{self._port}/{database}"

    def _run(self, program, *arguments):
        subprocess.run(
            [self.bin / program, f"--pgdata={self._folder}/data", *arguments],
            cwd=self._folder,
            user="nobody" if IS_ROOT else None,
            stdout=subprocess.DEVNULL,
            check=True,
        )


class Redis:
    def __init__(self):
        self._program = find_program("redis-server", "valkey-server")
        self._port = free_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"
        self.start()

    def start(self):
        options = ["--port", str(self._port), "--bind", "127.0.0.1", "--save", ""]
        self._process = subprocess.Popen([self._program, *options], stdout=subprocess.DEVNULL)

    def crash(self):
        self._process.kill()
        self._process.wait()
