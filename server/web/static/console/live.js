import { api, element, muteWords, pause, reasonWords, sitePath, words } from "./api.js";
import { carriedBy, Mover } from "./mover.js";
import { createMap, drawShapes, frame, latLng, loadShapes } from "./site_map.js";

const POLL_EVERY_MS = 450;
const STALE_AFTER_MS = 3000;
const $ = (id) => document.getElementById(id);
const { map, site } = await createMap();
const shapes = L.featureGroup().addTo(map);
const movers = new Map();
const clock = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23", timeZone: site.timezone });
let wereInDanger = new Set();
const title = document.title;
let [features, version, isFramed, updatedAt, trouble, audio] = [[], null, false, performance.now(), "Connecting…", null];

// Someone who has gone home keeps the mutes of their last fix.
const mutesOf = (device) => (device.on_shift || !device.reason ? device.muted : []);

function drawDevices(live) {
  const levels = new Map(live.alerts.toReversed().map((alert) => [alert.device_id, alert.level]));
  // A machine that has stopped reporting is still a hazard; someone who has gone home is not shown.
  const shown = live.devices.filter((each) => each.path.length && (each.on_shift || each.kind === "machine" || !each.reason));
  const ids = new Set(shown.map((each) => each.id));
  for (const [id, mover] of movers) if (!ids.has(id)) movers.delete(id) && mover.remove();
  for (const device of shown) {
    if (!movers.has(device.id)) movers.set(device.id, new Mover(map, device, carriedBy(features, device.id)));
    const [forecast, level] = [device.path.map(latLng), levels.get(device.id)];
    const isNamed = level === "danger" || level === "warning";
    const [isMuted, leftAt] = [mutesOf(device).length > 0, device.left_at && latLng(device.left_at)];
    movers.get(device.id).update(forecast[0], { forecast, accuracy: device.accuracy_m, level, isCovered: !device.reason, isNamed, isMuted, leftAt, facingDeg: device.facing_deg });
  }
  $("body-legend").hidden = !features.some((each) => each.properties.length_m);
  if (!isFramed) frame(map, shapes, shown.map((each) => latLng(each.path[0])));
  isFramed = true;
}

function locate(deviceId) {
  const mover = movers.get(deviceId);
  if (mover) map.panTo(mover.dot.openTooltip().getLatLng());
}

/** Redrawn only on a change, so that keyboard focus and a click in progress survive. */
function fill(id, rows, draw) {
  const signature = JSON.stringify(rows);
  if ($(id).signature !== signature) $(id).replaceChildren(...rows.map(draw));
  $(id).signature = signature;
}

function deviceRow([id, name, ...lines]) {
  return element("li", {}, element("button", { className: "plain", onclick: () => locate(id) }, name), ...lines.map((line) => element("small", {}, line)));
}

function muteLine({ reason, hazard, role }) {
  if (reason === "close" && role !== "operator") return `Standing still close to ${hazard ?? "a zone"}: a step towards it sounds`;
  if (role === "operator") return `Cab not warned of someone near ${hazard}: ${muteWords(reason)}`;
  return `Not warned of ${hazard ?? "anything"}: ${reason === "riding" ? "scanned into it, or moving with it" : muteWords(reason)}`;
}

/** Being in a cab is the usual thing, so those are folded away. A trial is one row. */
function drawMutes(devices) {
  const [rows, cabs] = [[], []];
  let isTrial = false;
  for (const device of devices) {
    const lines = [];
    for (const mute of mutesOf(device)) {
      if (mute.reason === "trial") isTrial = true;
      else if (mute.reason === "riding" && mute.hazard_id === null) cabs.push([device.id, device.name, `In ${mute.machine}`]);
      else lines.push(muteLine(mute));
    }
    if (lines.length) rows.push([device.id, device.name, ...lines]);
  }
  if (isTrial) rows.unshift([null, "Everyone", muteLine({ reason: "trial" })]);
  fill("mutes", rows, deviceRow);
  fill("in-cabs", cabs, deviceRow);
  const count = `${cabs.length} in ${cabs.length === 1 ? "a cab" : "cabs"}: not warned on foot`;
  if ($("cabs").firstElementChild.textContent !== count) $("cabs").firstElementChild.textContent = count;
  $("cabs").hidden = !cabs.length;
  $("mute-legend").hidden = !rows.length && !cabs.length;
  const left = devices.filter((each) => each.left_at).map((each) => [each.id, each.name]);
  fill("left-machines", left, deviceRow);
  $("left").hidden = !left.length;
}

function drawLists(live) {
  const names = new Map(live.devices.map((each) => [each.id, each.name]));
  const sounding = live.alerts.filter((each) => each.level !== "buffer");
  const inDanger = new Set(sounding.filter((each) => each.level === "danger").map((each) => each.id));
  if ([...inDanger].some((id) => !wereInDanger.has(id))) chime();
  wereInDanger = inDanger;
  fill("open-alerts", sounding, (alert) => element("li", { className: alert.level },
    element("a", { href: `/alerts/${alert.id}` }, `${names.get(alert.device_id)} · ${alert.hazard}`), element("small", {}, words(alert.level))));
  const working = live.devices.filter((each) => each.on_shift);
  const uncovered = working.filter((each) => each.coverage !== "warnings_on" && each.coverage !== "trial");
  const blind = live.gateways.filter((each) => !each.is_watching).map((each) => [null, each.name, "Not heard: nobody in its area is tracked"]);
  fill("uncovered", [...blind, ...uncovered.map((each) => [each.id, each.name, reasonWords(each.reason ?? "its app cannot warn")])], deviceRow);
  const quiet = live.alerts.length - sounding.length;
  $("in-buffers").textContent = quiet ? `${quiet} in buffer zones, which is only logged.` : "";
  $("head-count").textContent = `${working.length} of ${live.devices.length} devices are on shift.`;
}

function chime() {
  if (audio?.state !== "running") return;
  const tone = new OscillatorNode(audio, { frequency: 880 });
  tone.connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 0.4);
}

function drawIncidents(incidents) {
  const waiting = new Map(incidents.map((each) => [each.id, each]));
  for (const card of [...$("incidents").children]) if (!waiting.has(card.dataset.id)) card.remove();
  for (const incident of incidents.toReversed()) {
    let card = [...$("incidents").children].find((each) => each.dataset.id === incident.id);
    if (!card) {
      card = $("incident").content.firstElementChild.cloneNode(true);
      Object.assign(card.dataset, { id: incident.id, kind: incident.kind, api: `POST /incidents/${incident.id}/acknowledge` });
      card.firstElementChild.onclick = () => locate(incident.device_ids[0]);
      $("incidents").prepend(card);
      chime();
    }
    const state = [incident.ongoing_ids.length && "still going on", incident.escalated_at && "escalated"].filter(Boolean);
    for (const [tag, text] of [["strong", incident.summary], ["small", [clock.format(new Date(incident.started_at)), ...state].join(", ")]]) {
      if (card.querySelector(tag).textContent !== text) card.querySelector(tag).textContent = text;
    }
  }
  document.title = incidents.length ? `(${incidents.length}) ${title}` : title;
}

async function refresh() {
  const live = await api("GET", `${sitePath}/live`, null, { signal: AbortSignal.timeout(STALE_AFTER_MS) });
  if (live.site_version !== version) {
    const loaded = await loadShapes();
    if (JSON.stringify(loaded) !== JSON.stringify(features) || version === null) {
      features = loaded;
      drawShapes(shapes, features);
      for (const [id, mover] of movers) movers.delete(id) && mover.remove();
    }
    version = live.site_version;
  }
  drawDevices(live);
  drawLists(live);
  drawMutes(live.devices);
  drawIncidents(live.incidents);
  [updatedAt, trouble] = [performance.now(), live.evaluating ? null : "The engine has stalled. Nobody is being warned."];
}

function showStatus() {
  const ageMs = performance.now() - updatedAt;
  const problem = ageMs > STALE_AFTER_MS ? "This page is out of date: the server is not answering." : trouble;
  if ($("status").textContent !== (problem ?? "Live")) $("status").textContent = problem ?? "Live";
  document.body.classList.toggle("stale", Boolean(problem));
}

addEventListener("pointerdown", () => (audio ??= new AudioContext()));
setInterval(showStatus, 500);
for (;;) {
  const due = pause(POLL_EVERY_MS);
  await refresh().catch((error) => error.status === 401 && location.reload());
  showStatus();
  await due;
}
