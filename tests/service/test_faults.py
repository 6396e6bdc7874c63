"""Real processes, killed under load."""

import resource
import subprocess
from collections import Counter
from pathlib import Path

import psutil
import pytest
import sqlalchemy as sa
import yaml

from banksman.server.storage import schema
from banksman.server.storage.database import Database
from tests.support.programs import Postgres, Redis, wait_for
from tests.support.stack import BANKSMAN, Site, Stack, fix_at, kill
from tests.support.traffic import Traffic

COMPOSE = yaml.safe_load((Path(__file__).parents[2] / "docker/compose.yaml").read_text())


def site_with_phones(stack, count):
    site = Site(stack.admin)
    site.circle()
    return site, [site.phone(f"w{number}") for number in range(count)]


@pytest.fixture
def production(request, tmp_path):
    postgres = Postgres()
    request.addfinalizer(postgres.remove)
    redis = Redis()
    request.addfinalizer(redis.crash)
    stack = Stack(
        tmp_path, database_url=postgres.new_database(), broker_url=redis.url, web_processes=2
    )
    request.addfinalizer(stack.stop)
    return stack, postgres, redis


def test_each_part_is_killed_in_turn_and_nothing_is_lost_or_doubled(production):
    stack, postgres, redis = production
    site, phones = site_with_phones(stack, 6)
    with Traffic(phones) as traffic:
        for role in ("web", "live", "jobs", "beat"):
            kill(stack.child(role))
            if role in ("web", "live"):
                traffic.wait_until_warnings_are_off()
            traffic.wait_until_warned()

        # Warnings need no broker, even to start.
        redis.crash()
        kill(stack.child("live"))
        traffic.wait_until_warned()
        redis.start()

        postgres.crash()
        traffic.wait_until_warnings_are_off()
        wait_for(lambda: not stack.is_healthy())
        assert phones[0].send("POST", "fixes", fix_at(0)).status_code == 503
        postgres.start()
        traffic.wait_until_warned()
    # At once, since the phones are now silent and their alerts will soon end.
    traffic.check([site])
    wait_for(lambda: site.admin.send("POST", f"{site.path}/models/learn").ok)
    wait_for(lambda: site.admin.get(f"{site.path}/models")["last_learning"], within_s=90)


def test_two_workers_share_many_sites_and_take_over_from_a_frozen_one(request, production):
    stack, _, _ = production
    # Started as the compose file starts it.
    command = [*BANKSMAN, *COMPOSE["services"]["worker"]["command"]]
    second = psutil.Popen(command, env=stack.environment, stderr=subprocess.DEVNULL)
    request.addfinalizer(second.kill)
    sites, phones = zip(*(site_with_phones(stack, 1) for _ in range(12)), strict=True)

    database = Database(stack.settings)

    def shares():
        with database.reading() as connection:
            return sorted(Counter(connection.scalars(sa.select(schema.leases.c.owner))).values())

    with Traffic([own[0] for own in phones]) as traffic:
        wait_for(lambda: shares() == [6, 6], within_s=60)
        second.suspend()
        wait_for(lambda: shares() == [12])
        traffic.wait_until_warned()
        second.resume()
        wait_for(lambda: shares() == [6, 6], within_s=60)
        traffic.wait_until_warned()
    traffic.check(sites)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_gives_503_and_never_a_false_acknowledgement(request, tmp_path):
    stack = Stack(tmp_path)
    request.addfinalizer(stack.stop)
    site, phones = site_with_phones(stack, 3)
    web = stack.child("web").children()
    with Traffic(phones[1:]) as traffic:
        for process in web:  # its writes now fail, as they would with no room left
            process.rlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        assert phones[0].send("POST", "fixes", fix_at(0)).status_code == 503
        traffic.wait_until_warnings_are_off()
        for process in web:
            process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        traffic.wait_until_warned()
    traffic.check([site])


def test_the_compose_file_runs_every_role_and_opens_only_the_proxy():
    services = COMPOSE["services"]
    roles = {each["command"][1] for each in services.values() if "build" in each}
    assert roles == {"web", "live", "jobs", "beat"}
    assert [name for name, each in services.items() if "ports" in each] == ["proxy"]
