"""Restarts a monitor as a live worker does: from an older snapshot, and what is stored."""

from banksman.core.alerting.alerts import Alert, Evidence
from banksman.core.inputs import Action, in_order
from banksman.core.snapshot import Records, Snapshot
from banksman.core.tracking.fixes import Fix


def restarted(old, new, packed, inputs, concluded, now_s):
    """`packed` is a snapshot of `old`, or None, and `inputs` all that it has taken."""
    snapshot = packed and Snapshot.from_bytes(packed)
    saved_s = snapshot.now_s if snapshot else -1e9
    actions = [a for a in (*inputs, *concluded) if isinstance(a, Action) and a.received_s > saved_s]
    # Heartbeats are not stored.
    since_s = min(saved_s, now_s - 13)
    fixes = [each for each in inputs if isinstance(each, Fix) and each.time_s >= since_s]
    devices = old.devices.values()
    records = Records(
        alerts=[_as_stored(alert) for device in devices for alert in device.alerts.values()],
        incidents=[],
        shifts_started_s={each.id: each.shift.started_s for each in devices if each.shift},
        risk_factors_m={each.id: each.risk_factor_m for each in devices if each.risk_factor_m},
    )
    new.restore(snapshot, records, in_order(actions, fixes), now_s)
    return new


def _as_stored(alert):
    seen = alert.evidence
    kept = (
        "device",
        "hazard",
        "started_s",
        "level",
        "peak",
        "heard_peak",
        "mute",
        "silenced_by",
        "is_near_miss",
    )
    evidence = Evidence(forecast=seen.forecast[:1], clearance_m=seen.clearance_m, probability=0)
    return Alert(evidence=evidence, **{name: getattr(alert, name) for name in kept})
