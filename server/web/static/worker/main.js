import { display, endingOf, short, show } from "./display.js";
import * as queue from "./queue.js";
import { call, Refusal, roundTripS } from "./server.js";
import * as sounds from "./sounds.js";
import { isRideInDoubt, stateOf, takeReply } from "./state.js";
import { loadTexts, nextLanguage, text } from "./texts.js";

const PAUSE_MINUTES = 15;
const REMIND_EVERY_MS = 120000;
const SOS_HOLD_MS = 1000;
// One bad fix is shown, but is not worth a sound.
const LOSS_SOUNDED_AFTER_MS = 2000;
// These have lasted already, or will.
const SOUNDED_AT_ONCE = ["no_network", "engine_stalled", "hidden", "no_permission", "no_https"];
const $ = (id) => document.getElementById(id);
const clock = () => performance.now();

const known = {
  running: false, obstacle: null, gpsTrouble: null, heading: null, pausedUntil: 0, startedAt: 0,
  answeredAt: -Infinity, evaluatedAt: -Infinity, boardedAt: -Infinity, alerts: [], muted: [], coverage: null, reason: null,
};
let status = JSON.parse(localStorage.status ?? "null");
let before = { name: "stopped" };
let watch, wakeLock, battery, notice, sosTimer, refusedWith, lostAt, unsaidEnding;
let [sentAt, remindedAt, askedAt, inFlight, latestRequest, latestReply] = [0, 0, 0, 0, 0, 0];
const confirmed = new Set();

async function ask(method, path, body) {
  try {
    const answer = await call(method, `device${path}`, body);
    if (!answer.ride_ended || !status?.ride_ended) unsaidEnding = answer.ride_ended;
    status = answer;
  } catch (error) {
    refusedWith = error.status;
    if (error.status === 401) signOut();
    return false;
  }
  localStorage.status = JSON.stringify(status);
  if (status.paused_for_s) known.pausedUntil = clock() + 1000 * status.paused_for_s;
  return true;
}

async function request(method, path, body) {
  notice = (await ask(method, path, body)) ? null : refusedWith === 409 ? "machine_too_far" : "refused";
  return !notice;
}

async function board(code, role) {
  known.boardedAt = clock();
  await request("PUT", "/ride", { code, role });
}

const ridingMutes = () => JSON.stringify(known.muted.filter((each) => each.reason === "riding"));

function signOut() {
  stop();
  for (const key of ["token", "status", "owed"]) localStorage.removeItem(key);
  [status, known.obstacle] = [null, "not_enrolled"];
}

function takePosition({ coords, timestamp }) {
  known.gpsTrouble = null;
  known.obstacle = null;
  known.heading = coords.speed > 0.7 && Number.isFinite(coords.heading) ? coords.heading : null;
  if (clock() < known.pausedUntil) return;
  const { latitude: lat, longitude: lon, accuracy, speed, heading: bearing } = coords;
  queue.add({ t: timestamp / 1000, lat, lon, accuracy, speed, bearing });
  if (clock() - sentAt > 400) send();
}

function losePosition(error) {
  if (error.code === error.PERMISSION_DENIED) known.obstacle = isSecureContext ? "no_permission" : "no_https";
  else known.gpsTrouble = "no_fix";
}

async function send() {
  // One slow request must not hold up the next fix, nor a dead network pile them up.
  if (inFlight >= 3) return;
  const [fixes, number] = [queue.newest(), ++latestRequest];
  const extra = { sent_at: Date.now() / 1000, round_trip_s: roundTripS, battery_percent: battery ? 100 * battery.level : null };
  sentAt = clock();
  inFlight++;
  try {
    const reply = await call("POST", "fixes", fixes.map((fix) => ({ ...fix, ...extra })));
    queue.remove(fixes);
    const rode = ridingMutes();
    if (number > latestReply) takeReply(known, reply, clock());
    // The ride may have ended, and only the status says why.
    if (ridingMutes() !== rode) askedAt = -Infinity;
    latestReply = Math.max(latestReply, number);
  } catch (error) {
    if (error.status === 401) signOut();
    else if (error.status === 422) queue.remove(fixes);
    else if (error instanceof Refusal) known.answeredAt = clock();
  } finally {
    inFlight--;
  }
  refresh();
}

function sound(state, words) {
  const key = (each) => `${each.name} ${each.alert?.id}`;
  const isNew = key(state) !== key(before);
  lostAt = state.name === "off" || (state.alert && state.reason) ? (lostAt ?? clock()) : null;
  if (state.name === "off" && !SOUNDED_AT_ONCE.includes(state.reason) && clock() - lostAt < LOSS_SOUNDED_AFTER_MS) return;
  if (state.alert) {
    const played = sounds.play(state.name);
    if (isNew || (state.alert.behind && !before.alert.behind)) sounds.say(words);
    if (played && !confirmed.has(key(state))) {
      confirmed.add(key(state));
      call("POST", "device/played", { alert_id: state.alert.id, level: state.name })
        .catch((error) => error instanceof Refusal || setTimeout(() => confirmed.delete(key(state)), 1000));
    }
  } else if (before.reason === "paused" && state.reason !== "paused" && known.running) {
    sounds.play("lost");
    sounds.say(text("pause_over"));
  } else if (state.name === "off" && (isNew || clock() - remindedAt > REMIND_EVERY_MS)) {
    remindedAt = clock();
    sounds.play("lost");
    sounds.say(words);
  } else if (state.name === "stopped" && isNew && known.obstacle) {
    sounds.play("lost");
  } else if (state.name === "on" && isNew && !before.alert) {
    sounds.play("back");
  }
  // It waits for an alarm to end.
  if (unsaidEnding && known.running && !state.alert) {
    sounds.play("ride_ended");
    sounds.say(endingOf(unsaidEnding), { interrupts: false });
    unsaidEnding = null;
  }
  before = state;
}

function refresh() {
  const state = stateOf(known, clock());
  sound(state, display(state, known, status, clock()));
  const sos = localStorage.sos ? "sos_waiting" : status?.sos && `sos_${status.sos}`;
  const silent = known.running && !sounds.canSound() && "no_sound";
  show("notice", [sos, silent, notice].filter(Boolean).map((key) => text(key)).join(" "));
  show("who", status ? `${status.name} · ${status.site}` : "Banksman");
  show("privacy", status ? text("privacy", status) : "");
  show("pause", text(state.reason === "paused" ? "resume" : "pause"));
  show("ride", status?.riding ? text("get_out", { machine: short(status.riding.machine) }) : text("get_in"));
  $("before").hidden = known.running || !localStorage.token;
  $("during").hidden = !known.running;
  $("ride").hidden = status?.kind === "machine";
  $("pause").hidden = status?.kind === "machine" || Boolean(status?.riding);
}

async function everyMoment() {
  const isPaused = clock() < known.pausedUntil;
  if (isPaused) known.startedAt = clock();
  const hasWork = known.running ? !isPaused : localStorage.token && queue.newest().length;
  if (hasWork && clock() - sentAt > (status?.is_floor ? 250 : 1100)) send();
  refresh();
  const expectsNews = localStorage.sos || localStorage.owed || status?.sos === "sent" || isRideInDoubt(known, status?.riding);
  if (!localStorage.token || clock() - askedAt < (expectsNews ? 2000 : 15000)) return;
  askedAt = clock();
  // What could not be said for want of a network is said as soon as there is one.
  if (localStorage.sos && (await ask("POST", "/sos"))) localStorage.removeItem("sos");
  else if (localStorage.owed && (known.running || !queue.newest().length)) {
    const owed = localStorage.owed;
    if ((await ask("POST", owed)) && localStorage.owed === owed) localStorage.removeItem("owed");
  } else if (known.running) await ask("GET", "");
}

async function keepAwake() {
  try {
    wakeLock = await navigator.wakeLock.request("screen");
  } catch {
    notice = "screen_may_lock";
  }
}

async function start() {
  Object.assign(known, { running: true, obstacle: null, startedAt: clock(), alerts: [], muted: [] });
  [localStorage.owed, askedAt] = ["/start-shift", -Infinity];
  // On a floor, a tag gives the position, and the phone only sounds.
  if (!status?.is_floor) watch = navigator.geolocation.watchPosition(takePosition, losePosition, { enableHighAccuracy: true });
  keepAwake();
  await sounds.unlock();
  sounds.play("warning");
  battery = await navigator.getBattery?.();
}

function stop() {
  known.running = false;
  navigator.geolocation.clearWatch(watch);
  wakeLock?.release();
  $("pocket-cover").hidden = true;
}

async function enrol(body) {
  try {
    localStorage.token = (await call("POST", "enrol", body)).token;
  } catch (error) {
    notice = error.status === 401 ? (localStorage.token ? null : "code_refused") : "refused";
    return;
  }
  queue.clear();
  [known.obstacle, notice, $("visitor").hidden] = [null, null, true];
  history.replaceState(null, "", "/worker");
  await ask("GET", "");
}

async function followLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  if (link.has("enrol")) await enrol({ code: link.get("enrol") });
  $("visitor").hidden = !link.has("gate") || Boolean(localStorage.token);
  $("visitor").onsubmit = (event) => {
    event.preventDefault();
    const { name, driving } = event.target.elements;
    enrol({ code: link.get("gate"), name: name.value, kind: driving.checked ? "machine" : "worker" });
  };
  if (link.has("ride") && localStorage.token) {
    history.replaceState(null, "", "/worker");
    if (status?.riding?.code === link.get("ride")) await request("DELETE", "/ride");
    else offerBoarding(link.get("ride"));
  }
}

function offerBoarding(code) {
  $("boarding").querySelector("input").value = code;
  $("boarding").returnValue = "";
  $("boarding").showModal();
}

$("start").onclick = start;
$("language").onclick = nextLanguage;
$("ride").onclick = () => (status?.riding ? request("DELETE", "/ride") : offerBoarding(""));
$("boarding").onclose = ({ target }) => target.returnValue && board(target.querySelector("input").value, target.returnValue);
$("still-in").onclick = () => status?.riding && board(status.riding.code, status.riding.role);
$("pause").onclick = async () => {
  const minutes = clock() < known.pausedUntil ? 0 : PAUSE_MINUTES;
  if ((await request("POST", "/pause", { minutes })) && !minutes) known.pausedUntil = 0;
};
$("end").onclick = () => {
  if (!confirm(text("end_shift_question"))) return;
  stop();
  [localStorage.owed, askedAt] = ["/end-shift", -Infinity];
};
const raiseSos = () => ([localStorage.sos, askedAt] = ["waiting", -Infinity]);
$("sos").onpointerdown = () => (sosTimer = setTimeout(raiseSos, SOS_HOLD_MS));
$("sos").onpointerup = $("sos").onpointerleave = () => clearTimeout(sosTimer);
$("sos").oncontextmenu = (event) => event.preventDefault();
$("sos").onclick = (event) => event.detail === 0 && raiseSos(); // by keyboard or screen reader
$("pocket").onclick = () => ($("pocket-cover").hidden = false);
// A pocket can tap the end of the slider, but will hardly drag it all the way.
let slid = 0;
$("wake").oninput = () => slid++;
$("wake").onchange = ({ target }) => {
  $("pocket-cover").hidden = slid >= 5 && target.valueAsNumber > 95;
  [target.value, slid] = [0, 0];
};
addEventListener("pointerup", () => known.running && sounds.unlock());
addEventListener("hashchange", followLink);
document.addEventListener("visibilitychange", () => {
  refresh();
  if (known.running && !document.hidden) keepAwake();
});

await loadTexts();
if (localStorage.token) await ask("GET", "");
else known.obstacle = "not_enrolled";
await followLink();
setInterval(everyMoment, 200);
navigator.serviceWorker?.register("/worker-offline.js", { scope: "/worker" }).catch(() => {});
