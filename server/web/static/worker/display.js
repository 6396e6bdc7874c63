// The one large state. Each has its own words, symbol and pattern, so none depends on colour.
import { text } from "./texts.js";

const SYMBOLS = { on: "●", off: "✕", stopped: "○", paused: "❚❚", warning: "▲", danger: "■" };
const HEADLINES = { on: "warnings_on", warning: "warning", danger: "danger" };

export function show(id, words) {
  const element = document.getElementById(id);
  // A screen reader would repeat text that is set again.
  if (element.textContent !== words) element.textContent = words;
}

function direction(alert, heading) {
  if (alert.bearing_deg === null) return "";
  const names = heading === null ? ["north", "east", "south", "west"] : ["ahead", "right", "behind", "left"];
  return text(names[Math.round((alert.bearing_deg - (heading ?? 0) + 360) / 90) % 4]);
}

/** Returns the words to speak. */
export function display(state, known, now) {
  const { name, alert, reason } = state;
  const headline = text(HEADLINES[name] ?? "warnings_off");
  const why = text(reason ?? "warnings_on_detail", { minutes: Math.ceil((known.pausedUntil - now) / 60000) });
  let [detail, where, way] = [why, "", ""];
  if (alert) {
    const key = alert.role === "operator" ? "someone_near" : alert.machine_silent && "machine_silent";
    const seconds = Math.ceil(alert.eta_s - (now - known.evaluatedAt) / 1000);
    const soon = name === "warning" && seconds > 0 ? text("in_seconds", { seconds }) : "";
    detail = key ? text(key, alert) : alert.hazard;
    way = direction(alert, known.heading);
    where = reason ? `${text("warnings_off")}: ${why}` : [way, soon].filter(Boolean).join(", ");
  }
  document.getElementById("state").dataset.state = document.body.dataset.state = name;
  show("symbol", SYMBOLS[name]);
  show("headline", headline);
  show("detail", detail);
  show("where", where);
  show("pocket-state", alert ? `${headline}: ${detail}` : headline);
  return `${headline}. ${detail} ${way}`;
}
