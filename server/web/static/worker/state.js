// What the worker can count on, worked out from what the page knows. It touches no screen or sound.
const REPLY_GOOD_FOR_MS = 3200;
// An alarm outlasts a dropout, but must not ring for ever in a dead spot.
const ALARM_HELD_FOR_MS = 15000;

export function stateOf(known, now) {
  if (!known.running) return { name: "stopped", reason: known.obstacle ?? "stopped" };
  if (now < known.pausedUntil) return { name: "paused", reason: "paused" };
  const reason = reasonOff(known, now);
  const alert = known.alerts.find((each) => each.level !== "buffer");
  if (alert && now - known.evaluatedAt < ALARM_HELD_FOR_MS) return { name: alert.level, alert, reason };
  if (reason === "starting" || reason === "trial") return { name: "paused", reason };
  return reason ? { name: "off", reason } : { name: "on" };
}

function reasonOff(known, now) {
  if (known.obstacle) return known.obstacle;
  if (document.hidden) return "hidden";
  if (now - known.evaluatedAt > REPLY_GOOD_FOR_MS) {
    if (now - known.startedAt < REPLY_GOOD_FOR_MS) return "starting";
    return now - known.answeredAt > REPLY_GOOD_FOR_MS ? "no_network" : "engine_stalled";
  }
  if (known.coverage === "trial") return "trial";
  return known.reason ?? known.gpsTrouble;
}

/** A reply that was not evaluated can raise an alarm, but never clear one. */
export function takeReply(known, reply, now) {
  known.answeredAt = now;
  if (reply.evaluated) {
    Object.assign(known, { evaluatedAt: now, alerts: reply.alerts, coverage: reply.coverage, reason: reply.reason });
  } else if (!known.alerts.some((each) => each.level !== "buffer")) {
    known.alerts = reply.alerts;
  }
}
