"""The main job, at true speed, through real web and Celery processes."""

import time
from collections import defaultdict

import pytest

from tests.support.programs import wait_for
from tests.support.stack import Site, fix_at

SECONDS = 19


@pytest.fixture(scope="module")
def played(stack):
    """Each phone's replies, second by second. The scenes are 500 m apart on one site."""
    site = Site(stack.admin)
    site.circle(0)
    site.circle(500)
    paths = {
        "walker": lambda t: -31 + 1.4 * t,
        "passer-by": lambda t: 500 - 13 + 1.4 * t + 25j,
        "dumper": lambda t: 1000 - 65 + 4 * t,
        "still": lambda t: 1000,
        "roller": lambda t: 1500 - 65 + 4 * t,
        "only heartbeats": lambda t: 1500 if t == 0 else None,
    }
    phones = {
        name: site.phone(name, "machine" if name in ("dumper", "roller") else "worker")
        for name in paths
    }
    heard = defaultdict(dict)
    started_s = time.time()
    for second in range(SECONDS):
        time.sleep(max(0.0, started_s + second - time.time()))
        for name, path in paths.items():
            position = path(second)
            body = [] if position is None else fix_at(position, started_s + second)
            heard[name][second] = phones[name].report(body)
    return site, phones, heard


def first_second(replies, level, role="subject"):
    return min(
        second
        for second, reply in replies.items()
        if any(alert["level"] == level and alert["role"] == role for alert in reply["alerts"])
    )


@pytest.mark.parametrize("name", ["walker", "still", "only heartbeats"])
def test_a_warning_comes_three_seconds_before_danger_as_one_alert(played, name):
    site, phones, heard = played
    assert first_second(heard[name], "danger") - first_second(heard[name], "warning") >= 3
    assert {reply["coverage"] for reply in heard[name].values()} == {"warnings_on"}
    [stored] = site.alerts(device_id=phones[name].id)
    assert {a["id"] for reply in heard[name].values() for a in reply["alerts"]} == {stored["id"]}
    assert [event["level"] for event in stored["events"]][-2:] == ["warning", "danger"]


@pytest.mark.parametrize("name", ["walker", "still"])
def test_the_reply_after_a_dropped_one_still_warns_in_time(played, name):
    replies = dict(played[2][name])
    del replies[first_second(replies, "warning")]
    assert first_second(replies, "danger") - first_second(replies, "warning") >= 3


def test_a_worker_passing_25_metres_away_gets_nothing(played):
    site, phones, heard = played
    assert all(reply["alerts"] == [] for reply in heard["passer-by"].values())
    assert site.alerts(device_id=phones["passer-by"].id) == []


def test_the_operator_is_warned_too_and_told_where_but_not_who(played):
    replies = played[2]["dumper"]
    warned = first_second(replies, "warning", "operator")
    assert first_second(replies, "danger", "operator") - warned >= 3
    assert replies[warned]["alerts"][0]["bearing_deg"] == 90
    assert "still" not in str(replies)


def test_an_event_keeps_the_forecast_probability_and_model_behind_it(played):
    site, phones, _ = played
    [alert] = site.alerts(device_id=phones["still"].id)
    warning = next(
        e for e in site.admin.get(f"alerts/{alert['id']}")["events"] if e["level"] == "warning"
    )
    assert len(warning["forecast"]) == len(warning["machine_forecast"]) == 11
    assert warning["machine_forecast"][-1][0] > warning["machine_forecast"][0][0]
    assert 0 < warning["probability"] <= 1
    assert warning["model"] == site.admin.get(site.path)["model"]


def test_the_site_is_scored_from_what_happened(played):
    site = played[0]

    def scored():
        models = list(site.admin.get(f"{site.path}/scores")["models"].values())
        return models and models[0]["episodes"]["entries"] == 3 and models[0]

    scores = wait_for(scored, within_s=60)
    assert scores["episodes"]["share_caught"] == 1
    assert scores["episodes"]["false_episodes"] == 0
    assert scores["by_horizon"][4]["with_risk_factor"]["true_positives"] > 0
    assert {alert["outcome"] for alert in site.alerts()} == {"entered"}
