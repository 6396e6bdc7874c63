import pytest

from banksman.server.ingest.device_clock import DeviceClock


def readings(lags_s, every_s=1.0, has_sent_at=False, round_trip_s=None):
    """After each request: the offset, and whether it may really be delay."""
    clock, seen = DeviceClock(), []
    for number, lag_s in enumerate(lags_s):
        own_s = number * every_s - lag_s
        offset_s = clock.observe(
            number * every_s, own_s, own_s if has_sent_at else None, round_trip_s
        )
        seen.append((offset_s, clock.may_be_delayed))
    return seen


RIGHT = (0.0, False)
with_or_without_sent_at = pytest.mark.parametrize("has_sent_at", [False, True])


@with_or_without_sent_at
def test_network_jitter_never_becomes_an_offset(has_sent_at):
    assert set(readings([0.1, 0.9, 0.2, 3.0, 0.3] * 10, has_sent_at=has_sent_at)) == {RIGHT}


def test_a_clock_that_is_steadily_ahead_is_adopted_after_ten_seconds():
    assert readings([-300.0] * 12) == [RIGHT] * 10 + [(-300.0, False)] * 2


def test_a_draining_backlog_is_not_a_wrong_clock():
    assert set(readings([600 - 0.8 * n for n in range(600)], every_s=0.2)) == {RIGHT}


def test_one_fix_from_the_future_changes_nothing():
    assert set(readings([0.2] * 5 + [-86_400] + [0.2] * 15)) == {RIGHT}


@with_or_without_sent_at
def test_a_clock_that_is_put_right_is_believed_at_once(has_sent_at):
    assert readings([20.0] * 12 + [0.0], has_sent_at=has_sent_at)[-2:] == [(20.0, True), RIGHT]


def test_a_slow_request_does_not_make_its_old_fix_look_live():
    assert set(readings([0.1, 8.0, 0.1], has_sent_at=True)) == {RIGHT}


@with_or_without_sent_at
@pytest.mark.parametrize("prompt_first", [0, 5])
@pytest.mark.parametrize("delay_s", [8.0, 30.0])
def test_a_steady_delay_is_never_trusted_as_a_slow_clock(delay_s, prompt_first, has_sent_at):
    seen = readings([0.0] * prompt_first + [delay_s] * 40, has_sent_at=has_sent_at)
    assert set(seen) <= {RIGHT, (delay_s, True)}
    assert seen[-1] == (delay_s, True)


@pytest.mark.parametrize("prompt_first", [0, 5])
def test_a_delay_that_the_forecast_can_allow_for_is_left_as_it_is(prompt_first):
    assert set(readings([0.0] * prompt_first + [4.0] * 40, has_sent_at=True)) == {RIGHT}


def test_a_delay_on_top_of_a_clock_that_is_ahead_is_doubted_too():
    assert readings([-300.0] * 3 + [-292.0] * 12, has_sent_at=True)[-1] == (-292.0, True)


@pytest.mark.parametrize(
    ("lag_s", "evidence"),
    [
        (20.0, {"has_sent_at": True, "round_trip_s": 0.2}),
        (4.0, {"has_sent_at": True, "round_trip_s": 0.2}),
        (600.0, {"has_sent_at": True}),
        (3600.0, {}),
    ],
    ids=["a quick round trip", "a small one", "longer than any request", "a time zone"],
)
def test_a_slow_clock_is_trusted_once_something_shows_it(lag_s, evidence):
    assert readings([lag_s] * 12, **evidence)[-1] == (lag_s, False)


def test_a_slow_round_trip_shows_nothing():
    assert readings([8.0] * 20, has_sent_at=True, round_trip_s=8.3)[-1] == (8.0, True)
