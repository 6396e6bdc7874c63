import subprocess
import time

import pytest
import requests
import schemathesis
import sqlalchemy as sa
from hypothesis import HealthCheck, given, settings
from msgspec.structs import replace
from schemathesis.checks import CHECKS, load_all_checks

from banksman.server import https
from banksman.server.jobs.disk import read_disk
from banksman.server.settings import Settings
from banksman.server.storage import disk, schema
from banksman.server.storage.database import Database
from tests.support.programs import free_port, wait_for
from tests.support.stack import BANKSMAN, Client, Site, Stack, clean_environment, fix_at


def test_a_backup_of_either_store_restores_whole_into_postgresql(
    request, stack, postgres, tmp_path
):
    site = Site(stack.admin)
    site.circle()
    phone = site.phone()
    phone.report([fix_at(0, time.time() - second) for second in range(100)])
    backup, url = tmp_path / "backup", postgres.new_database()
    stack.command("backup", "--output", backup)
    paths = [f"{site.path}/hazards", f"{site.path}/incidents", f"devices/{phone.id}/fixes"]
    before = [site.admin.get(path) for path in paths]

    restore = [*BANKSMAN, "restore", backup]
    environment = clean_environment() | {"BANKSMAN_DATABASE_URL": url}
    subprocess.run(restore, env=environment, check=True)
    assert (
        "already in use"
        in subprocess.run(restore, env=environment, capture_output=True, text=True).stderr
    )
    moved = Stack(tmp_path, database_url=url)
    request.addfinalizer(moved.stop)
    site.admin, phone.url = Client(moved.url, stack.admin.token), moved.url
    after = [site.admin.get(path) for path in paths]
    assert (after[0], after[2]) == (before[0], before[2])
    assert [each["id"] for each in after[1]["items"]] == [each["id"] for each in before[1]["items"]]
    assert phone.stand_at(0)["alerts"][0]["level"] == "danger"
    assert site.phone().id > phone.id


def test_metrics_count_verdicts_and_devices_without_coverage(site):
    site.phone().stand_at(0)
    uncovered = f'banksman_devices_without_coverage{{site="{site.id}"}} 1.0'
    text = wait_for(lambda: uncovered in (text := site.admin.send("GET", "/metrics").text) and text)
    assert "banksman_verdict_seconds_count 0" not in text
    assert "banksman_verdict_seconds_bucket" in text


def test_the_administrator_is_told_the_days_left_well_before_the_disk_is_full(database, caplog):
    with database.writing() as connection:
        disk.save_reading(connection, int(time.time() // 3600) - 24, -(10**9), None)
    read_disk(Database(replace(database.settings, database_gb=5)))
    with database.reading() as connection:
        assert disk.room(connection).days_left == pytest.approx(5, abs=0.3)
        assert connection.scalar(sa.select(sa.func.count()).select_from(schema.disk_readings)) == 2
    assert "enough for about" in caplog.text


def test_serve_makes_a_certificate_for_the_local_network_and_keeps_it(request, tmp_path):
    port = free_port()
    command = [
        *BANKSMAN,
        "serve",
        "--lan",
        "--host=127.0.0.1",
        f"--port={port}",
        f"--data-dir={tmp_path}",
    ]
    serve = subprocess.Popen(command, env=clean_environment(), stdout=subprocess.PIPE, text=True)
    request.addfinalizer(serve.wait)
    request.addfinalizer(serve.terminate)
    assert serve.stdout.readline() == f"Banksman is at https://127.0.0.1:{port}\n"
    certificate = tmp_path / "lan-certificate.pem"
    assert requests.get(f"https://127.0.0.1:{port}/worker", verify=certificate, timeout=10).ok
    first = certificate.read_bytes()
    https.for_local_network(Settings(data_dir=str(tmp_path)), "127.0.0.1")
    assert certificate.read_bytes() == first


def test_the_api_keeps_to_its_openapi_document(own_stack):
    site = Site(own_stack.admin)
    site.circle()
    phone = site.phone()
    phone.stand_at(0)
    load_all_checks()
    checks = CHECKS.get_by_names(
        ["not_a_server_error", "status_code_conformance", "response_schema_conformance"]
    )
    # Made-up targets would send notifications to made-up hosts.
    api = schemathesis.openapi.from_dict(own_stack.admin.get("openapi.json")).exclude(
        path_regex="targets"
    )
    operations = [result.ok() for result in api.get_all_operations()]
    assert len(operations) > 70
    for operation in sorted(
        operations, key=lambda each: each.method == "delete" or "token" in each.path
    ):
        caller = (
            phone
            if "Access: device" in operation.definition.raw["description"]
            else own_stack.admin
        )

        @settings(max_examples=4, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy())
        def conforms(case):
            ids = {
                name: 1
                for name, value in (case.path_parameters or {}).items()
                if isinstance(value, int)
            }
            case.path_parameters = {**(case.path_parameters or {}), **ids}
            case.call_and_validate(own_stack.url, headers=headers, checks=checks)  # noqa: B023

        headers = {"Authorization": f"Bearer {caller.token}"}
        conforms()
