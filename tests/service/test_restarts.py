import signal
import subprocess
import time

import psutil
import pytest

from tests.support.programs import wait_for
from tests.support.stack import BANKSMAN, Site, fix_at, is_gone


def test_a_stalled_engine_stores_fixes_says_so_and_keeps_the_alarm(own_stack):
    site = Site(own_stack.admin)
    site.circle()
    phone = site.phone()
    [before] = phone.stand_at(0)["alerts"]
    operator, machine = site.phone("op"), site.phone("Dumper", "machine")
    site.take(operator, machine)
    operator.stand_at(300)
    site.phone("beside it").stand_at(303)
    live = own_stack.child("live")
    live.kill()
    wait_for(lambda: is_gone(live))

    reply = phone.post("fixes", fix_at(1))
    assert (reply["evaluated"], reply["coverage"]) == (False, "not_tracked")
    assert (reply["reason"], reply["alerts"][0]["level"]) == ("engine_stalled", "danger")
    heard = operator.post("fixes", fix_at(300))["alerts"]
    assert [(each["role"], each["level"]) for each in heard] == [("operator", "danger")]
    assert len(site.admin.get(f"devices/{phone.id}/fixes")["items"]) == 2
    wait_for(lambda: not own_stack.is_healthy())

    wait_for(own_stack.is_healthy)
    assert phone.stand_at(1)["alerts"][0]["id"] == before["id"]
    assert [len(alert["events"]) for alert in site.alerts(device_id=phone.id)] == [1]
    assert [event["kind"] for event in site.admin.get(f"{site.path}/events")["items"]] == ["outage"]


def test_risk_factors_and_parked_machines_survive_a_restart(own_stack):
    site = Site(own_stack.admin, model="constant-velocity")
    site.circle()
    swerver, machine, other = site.phone(), site.phone("Dumper", "machine"), site.phone()
    machine.stand_at(300)
    now_s = time.time()
    way = [19j - 1.5, 19j, 17.5j, 16j]
    swerver.report([fix_at(at, now_s - 3 + second) for second, at in enumerate(way)])
    learnt = wait_for(lambda: site.admin.get(f"devices/{swerver.id}")["risk_factor_m"])
    assert learnt[0] > 0

    own_stack.stop()
    own_stack.start()
    assert other.stand_at(305)["alerts"][0]["hazard"] == "Dumper"
    # Walking away adds no risk, so what is left of it must have come from before the restart.
    swerver.walk_to(19.5j, 1.75j, seconds=3)
    path = f"devices/{swerver.id}"
    later = wait_for(lambda: (mu := site.admin.get(path)["risk_factor_m"]) != learnt and mu)
    assert later[0] == pytest.approx(learnt[0], rel=0.1)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_serve_leaves_no_process_behind(own_stack, how):
    descendants = psutil.Process(own_stack.process.pid).children(recursive=True)
    assert len(descendants) >= 4
    own_stack.process.send_signal(how)
    own_stack.process.wait(30)
    wait_for(lambda: all(map(is_gone, descendants)))
    assert "Traceback" not in own_stack.log.read_text()


def test_a_second_serve_on_the_same_port_is_refused(stack):
    second = subprocess.run(
        [*BANKSMAN, "serve"], env=stack.environment, capture_output=True, text=True, timeout=60
    )
    assert second.returncode == 1
    assert "cannot listen" in second.stderr
