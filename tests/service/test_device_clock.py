from banksman.server.ingest.device_clock import DeviceClock


def offsets(lags_s, every_s=1.0):
    clock = DeviceClock()
    return [clock.observe(n * every_s, n * every_s - lag_s, None) for n, lag_s in enumerate(lags_s)]


def test_network_jitter_never_becomes_an_offset():
    assert set(offsets([0.1, 0.9, 0.2, 3.0, 0.3] * 10)) == {0.0}


def test_a_steadily_wrong_clock_is_adopted_after_ten_seconds():
    assert offsets([-300.0] * 12) == [0.0] * 10 + [-300.0] * 2


def test_a_draining_backlog_is_not_a_wrong_clock():
    assert set(offsets([600 - 0.8 * n for n in range(600)], every_s=0.2)) == {0.0}


def test_one_fix_from_the_future_changes_nothing():
    assert set(offsets([0.2] * 5 + [-86_400] + [0.2] * 15)) == {0.0}


def test_a_clock_that_is_put_right_is_believed_at_once():
    assert offsets([120.0] * 12 + [0.2])[-2:] == [120.0, 0.0]


def test_a_slow_request_does_not_make_its_old_fix_look_live():
    clock = DeviceClock()
    clock.observe(100.0, 99.9, sent_s=99.9)
    assert clock.observe(109.0, 101.0, sent_s=101.0) == 0.0
