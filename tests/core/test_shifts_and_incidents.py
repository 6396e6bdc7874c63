import pytest
import shapely

from banksman.core.inputs import Acknowledgement
from banksman.core.site.rules import Area, SiteRules
from tests.support.scenes import (
    CARRIED,
    CIRCLE,
    MACHINE,
    MATE,
    WORKER,
    Day,
    does,
    fix,
    heartbeats,
    monitor_with,
    moving,
    step,
)


def shift_changes(rules, *streams, until_s=None):
    events = step(monitor_with(rules=rules), *streams, until_s=until_s).shift_events
    return [(event.change, event.time_s) for event in events if event.change != "located"]


def summaries(incidents):
    return [(each.kind, list(each.entries), each.ongoing) for each in incidents]


def test_a_shift_starts_on_arrival_and_ends_on_leaving():
    rules = SiteRules(boundary=shapely.box(-9, -9, 9, 9))
    fixes = [fix(WORKER, t, 0 if 10 <= t < 100 else 20) for t in range(400)]
    assert shift_changes(rules, fixes) == [("started", 10), ("left_site", 161)]


def test_a_phone_left_in_the_cabin_ends_at_the_limit_and_starts_no_new_shift():
    fixes = moving(WORKER, 0, 0, 300) + moving(WORKER, 0, 0, 9, first_s=1001)
    assert shift_changes(SiteRules(longest_shift_s=100), fixes) == [
        ("started", 0),
        ("time_limit", 101),
        ("started", 1001),
    ]


def test_after_a_request_to_end_it_only_start_begins_the_next():
    actions = does(WORKER, "end_shift", 10.5) + does(WORKER, "start_shift", 20.5)
    assert shift_changes(SiteRules(), actions, moving(WORKER, 0, 0, 30)) == [
        ("started", 0),
        ("requested", 10.5),
        ("started", 21),
    ]


@pytest.mark.parametrize(
    ("rules", "actions", "lost_s"),
    [
        (SiteRules(), [], [121]),
        (SiteRules(), does(WORKER, "pause", 1, until_s=300), [421]),
        (SiteRules(), does(WORKER, "end_shift", 1), []),
        (SiteRules(areas=[Area(1, "rest", shapely.box(-9, -9, 9, 9))]), [], []),
    ],
)
def test_silence_on_a_shift_is_a_lost_signal_unless_it_is_expected(rules, actions, lost_s):
    changes = shift_changes(rules, [fix(WORKER, 0, 0)], actions, until_s=1000)
    assert [time_s for change, time_s in changes if change == "lost"] == lost_s


def test_entries_into_one_hazard_within_a_quarter_of_an_hour_are_one_incident():
    walks = [moving(WORKER, -40, 1.4, 70, first_s=first_s) for first_s in (0, 300, 2000)]
    incidents = Day(monitor_with(CIRCLE), *walks).incidents.values()
    assert [each for each in summaries(incidents) if each[0] == "danger"] == [
        ("danger", [WORKER], set())
    ] * 2


class TestAnAcknowledgedIncident:
    def acknowledged(self, *before):
        monitor = monitor_with(CIRCLE)
        [incident] = step(monitor, [fix(WORKER, 0, 0)]).incidents
        signed = Acknowledgement(incident=incident.id, received_s=5, devices=[WORKER], latest_s=0)
        return monitor, incident, step(monitor, *before, [signed]).incidents

    def test_is_never_joined_or_changed(self):
        monitor, signed, _ = self.acknowledged()
        day = Day(monitor, moving(WORKER, 0, 2, 20, first_s=6), moving(MATE, 0, 0, 20, first_s=6))
        assert summaries(day.incidents.values()) == [("danger", [MATE], {MATE})]
        assert signed.id not in day.incidents

    def test_gives_up_whoever_joined_unseen_by_the_supervisor(self):
        _, signed, changed = self.acknowledged([fix(MATE, 4, 0)])
        assert summaries(changed) == [("danger", [MATE], {MATE})]
        assert (changed[0].started_s, changed[0].id != signed.id) == (4, True)

    def test_asks_for_no_other_while_its_worker_stays(self):
        monitor, _, changed = self.acknowledged()
        assert changed == step(monitor, moving(WORKER, 0, 0, 60, first_s=6)).incidents == []


class TestAPhoneThatDies:
    def test_in_a_hazard_zone_is_an_incident_as_its_alert_ends_and_only_one(self):
        day = Day(monitor_with(CIRCLE), moving(WORKER, 0, 0, 5), until_s=600)
        _, unseen = day.incidents.values()
        assert summaries([unseen]) == [("last_seen_in_danger", [WORKER], {WORKER})]
        assert (unseen.started_s, unseen.hazard) == (24, CIRCLE.id)
        assert summaries(step(day.monitor, [fix(WORKER, 601, 50)]).incidents) == [
            ("last_seen_in_danger", [WORKER], set())
        ]

    def test_or_gives_only_useless_fixes_there_is_still_unseen(self):
        poor = moving(WORKER, 0, 0, 200, first_s=1, accuracy_m=900)
        day = Day(monitor_with(CIRCLE), [fix(WORKER, 0, 0)], poor)
        assert summaries(day.incidents.values())[-1] == ("last_seen_in_danger", [WORKER], {WORKER})

    def test_beside_one_is_a_plain_lost_signal(self):
        day = Day(monitor_with(CIRCLE), moving(WORKER, 15, 0, 5), until_s=600)
        assert summaries(day.incidents.values()) == [("lost_signal", [WORKER], {WORKER})]

    @pytest.mark.parametrize("after", [heartbeats(WORKER, 1, 99), does(WORKER, "end_shift", 1)])
    def test_is_not_one_that_stands_still_or_signs_off(self, after):
        day = Day(monitor_with(CIRCLE), [fix(WORKER, 0, 0)], after, until_s=100)
        assert [each.kind for each in day.incidents.values()] == ["danger"]


def test_a_machine_does_not_run_into_someone_who_has_signed_off():
    streams = [fix(WORKER, 0, 0)], does(WORKER, "end_shift", 1), moving(MACHINE, 0, 0, 5, first_s=2)
    assert Day(monitor_with(CARRIED), *streams).events == []
