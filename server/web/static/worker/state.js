// What the worker can count on, worked out from what the page knows. It touches no screen or sound.
const REPLY_GOOD_FOR_MS = 3200;
// An alarm outlasts a dropout, but must not ring for ever in a dead spot.
const ALARM_HELD_FOR_MS = 15000;
// A reply that was already on its way knows nothing of a boarding.
const BOARDING_SEEN_AFTER_MS = 1500;

export function stateOf(known, now) {
  if (!known.running) return { name: "stopped", reason: known.obstacle ?? "stopped" };
  if (now < known.pausedUntil) return { name: "paused", reason: "paused" };
  const reason = reasonOff(known, now);
  const first = known.alerts.find((each) => each.level !== "buffer");
  // Of alarms at one level, a reversing machine's is the one that is least likely to be seen.
  const alert = known.alerts.find((each) => each.behind && each.level === first?.level) ?? first;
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

/** The mutes that the state itself does not already tell of. */
export function mutesOf(known, state) {
  if (state.name === "stopped" || state.reason === "paused") return [];
  // "Close" promises an alarm at the next move, which a page without cover cannot keep.
  const shown = known.muted.filter((each) => each.reason !== "close" || !state.reason);
  return shown.filter((each) => each.hazard_id !== null || each.reason !== state.reason);
}

/** Scanned into a machine, but not taken to be in its cab. A pause or a trial hides which it is. */
export function isRideInDoubt(known, riding) {
  const isSeen = known.evaluatedAt - Math.max(known.boardedAt, known.startedAt) > BOARDING_SEEN_AFTER_MS;
  return Boolean(known.running && riding && isSeen) && !known.muted.some((each) => each.hazard_id === null);
}

/** A reply that was not evaluated can raise an alarm, but never clear one, or a mute. */
export function takeReply(known, reply, now) {
  known.answeredAt = now;
  if (reply.evaluated) {
    Object.assign(known, { evaluatedAt: now, alerts: reply.alerts, muted: reply.muted, coverage: reply.coverage, reason: reply.reason });
  } else if (!known.alerts.some((each) => each.level !== "buffer")) {
    known.alerts = reply.alerts;
  }
}
