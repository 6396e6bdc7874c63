// The one large state. Each has its own words, symbol and pattern, so none depends on colour.
import { isRideInDoubt, mutesOf } from "./state.js";
import { text } from "./texts.js";

const SYMBOLS = { on: "●", close: "◇", muted: "◐", off: "✕", stopped: "○", paused: "❚❚", warning: "▲", danger: "■" };
const HEADLINES = { on: "warnings_on", close: "close", muted: "warnings_limited", warning: "warning", danger: "danger" };
// With these, alarms still sound.
const UNRELIABLE = ["low_accuracy", "delayed"];
const CAB_MUTES = ["crew", "just_left", "parked", "sheltered", "close"];
const ENDINGS = ["relieved", "walked_off", "too_far", "retired", "left_site"];
const MOST_NAMES = 3;

export function show(id, words) {
  const element = document.getElementById(id);
  // A screen reader would repeat text that is set again.
  if (element.textContent !== words) element.textContent = words;
}

function showLines(id, lines) {
  const list = document.getElementById(id);
  if (list.textContent === lines.join("")) return;
  list.replaceChildren(...lines.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
}

/** A name must not push the words around it off the screen, or turn them backwards. */
export function short(name, most = 24) {
  const letters = [...name.replace(/\p{Bidi_Control}/gu, "")];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : letters.join("");
}

function namesOf(mutes, most = MOST_NAMES) {
  const names = [...new Set(mutes.map((each) => each.hazard ?? each.machine ?? ""))];
  const listed = names.slice(0, most).map((name) => short(name)).join(", ");
  return names.length > most ? text("and_more", { names: listed, count: names.length - most }) : listed;
}

function keyOf({ reason, hazard_id, machine, role }, riding) {
  if (role === "operator") return CAB_MUTES.includes(reason) ? `cab_muted_${reason}` : "cab_muted";
  if (reason === "riding" && hazard_id !== null) return machine === riding?.machine ? "muted_own_machine" : "muted_in_step";
  return reason === "parked" && machine === null ? "muted_while_parked" : `muted_${reason}`;
}

/** One line for each reason. */
function muteLines(mutes, riding) {
  const groups = new Map();
  for (const mute of mutes) {
    const key = keyOf(mute, riding);
    groups.set(key, [...(groups.get(key) ?? []), mute]);
  }
  return [...groups].map(([key, group]) => text(key, { names: namesOf(group) }));
}

/** Beside an alarm, what is muted, without why. */
function briefMuteLines(mutes) {
  const own = mutes.filter((each) => each.role === "subject" && each.hazard_id !== null);
  const parts = [
    mutes.some((each) => each.hazard_id === null) && text("brief_on_foot"),
    own.length && namesOf(own, 2),
    mutes.some((each) => each.role === "operator") && text("brief_cab"),
  ].filter(Boolean);
  return parts.length ? [text("brief_muted", { names: parts.join("; ") })] : [];
}

export function endingOf({ machine, cause }) {
  return text(ENDINGS.includes(cause) ? `ended_${cause}` : "ended", { machine: short(machine) });
}

function describe(alert) {
  const hazard = short(alert.hazard, 40);
  if (alert.role === "operator") {
    const who = alert.subject_kind === "machine" ? "machine" : "someone";
    return text(`${who}_${alert.behind ? "behind" : "near"}`, { hazard });
  }
  if (alert.machine_silent) return text("machine_silent", { hazard });
  return alert.behind ? text("machine_reversing", { hazard }) : hazard;
}

const isBehindTheCab = (alert) => alert?.role === "operator" && alert.behind;

function direction(alert, heading) {
  // A phone's heading is its way of travel, so in reverse it would call this "ahead".
  if (isBehindTheCab(alert)) return text("behind");
  if (alert.bearing_deg === null) return "";
  const names = heading === null ? ["north", "east", "south", "west"] : ["ahead", "right", "behind", "left"];
  return text(names[Math.round((alert.bearing_deg - (heading ?? 0) + 360) / 90) % 4]);
}

/** Returns the words to speak. */
export function display(state, known, status, now) {
  const { alert, reason } = state;
  const mutes = mutesOf(known, state);
  const quiet = mutes.every((each) => each.reason === "close") ? "close" : "muted";
  const name = state.name === "on" && mutes.length ? quiet : state.name;
  const off = UNRELIABLE.includes(reason) ? "warnings_unreliable" : "warnings_off";
  const headline = text(HEADLINES[name] ?? off);
  const why = text(reason ?? "warnings_on_detail", { minutes: Math.ceil((known.pausedUntil - now) / 60000) });
  let [detail, where, way] = [name === quiet ? "" : why, "", ""];
  if (alert) {
    const seconds = Math.ceil(alert.eta_s - (now - known.evaluatedAt) / 1000);
    const soon = name === "warning" && seconds > 0 ? text("in_seconds", { seconds }) : "";
    detail = describe(alert);
    way = direction(alert, known.heading);
    // An alarm on a poor position still says which way to look.
    if (UNRELIABLE.includes(reason)) where = [way, text(`brief_${reason}`)].filter(Boolean).join(", ");
    else where = reason ? `${text("warnings_off")}: ${why}` : [way, soon].filter(Boolean).join(", ");
  }
  const isInDoubt = !alert && isRideInDoubt(known, status?.riding);
  const lines = alert ? briefMuteLines(mutes) : muteLines(mutes, status?.riding);
  if (isInDoubt) lines.unshift(text("ride_in_doubt", { machine: short(status.riding.machine) }));
  const ended = known.running && status?.ride_ended;
  if (ended) lines.unshift(endingOf(alert ? { machine: ended.machine } : ended));
  showLines("mutes", lines);
  showLines("pocket-mutes", lines);
  document.getElementById("still-in").hidden = !isInDoubt;
  document.getElementById("state").dataset.state = document.body.dataset.state = name;
  show("symbol", SYMBOLS[name]);
  show("headline", headline);
  show("detail", detail);
  show("where", where);
  show("pocket-state", alert ? `${headline}: ${detail}` : headline);
  return `${headline}. ${detail} ${isBehindTheCab(alert) ? "" : way}`;
}
