// Plays a stretch of the past: where each device went, and what had been forecast.
import { api, reasonWords } from "./api.js";
import { facingsAlong } from "./machine_zone.js";
import { carriedBy, Mover } from "./mover.js";
import { CLOSE_ZOOM, COLOURS, createMap, drawShapes, EAST, frame, latLng, NORTH } from "./site_map.js";

const $ = (id) => document.getElementById(id);
const { map, site } = await createMap();
const replay = await api("GET", document.querySelector("[data-replay]").dataset.replay).catch((error) => {
  $("legend").textContent = error.message;
  return new Promise(() => {});
});
const shapes = L.featureGroup().addTo(map);
const clock = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23", timeZone: site.timezone });
const slider = Object.assign($("moment"), { min: 0, max: replay.end_s - replay.start_s });
const seconds = (moment) => Date.parse(moment) / 1000;
let timer = null;

drawShapes(shapes, replay.hazards);
const devices = replay.devices.filter((each) => each.fixes.length).map((device) => {
  const points = device.fixes.map(([, ...at]) => latLng(at));
  L.polyline(points, { color: device.kind === "machine" ? COLOURS.machine : COLOURS.on, weight: 2, opacity: 0.45, interactive: false }).addTo(map);
  const facings = device.kind === "machine" ? facingsAlong(points, device.fixes.map(([, , , accuracyM, facingDeg]) => ({ accuracyM, facingDeg }))) : [];
  return { ...device, points, facings, mover: new Mover(map, device, carriedBy(replay.hazards, device.id)) };
});
if (!devices.length) $("legend").textContent = "No track is stored for this time: nobody was being tracked, or the tracks have expired.";

function show() {
  const now = replay.start_s + slider.valueAsNumber;
  const current = replay.alerts
    .map((alert) => ({ alert, event: alert.events.findLast((each) => seconds(each.happened_at) <= now) }))
    .filter(({ event }) => event && event.level !== "clear" && (!event.exemption || replay.alerts.length === 1))
    .sort((a, b) => ["danger", "warning", "buffer"].indexOf(a.event.level) - ["danger", "warning", "buffer"].indexOf(b.event.level));
  for (const { id, name, fixes, points, facings, coverage, mover } of devices) {
    const index = Math.max(0, fixes.findLastIndex(([time]) => time <= now));
    const [, state, reason] = coverage.findLast(([since]) => since <= now) ?? [0, "not_tracked", "off_shift"];
    const own = current.find(({ alert }) => alert.device_id === id)?.event;
    const caused = current.find(({ alert }) => alert.machine_id === id)?.event;
    const forecast = (own?.forecast ?? caused?.machine_forecast ?? []).map(latLng);
    mover.name.textContent = state === "warnings_on" ? name : `${name} (${reasonWords(reason ?? state)})`;
    const isNamed = devices.length <= 6 || Boolean(own && own.level !== "buffer");
    mover.update(points[index], { forecast, accuracy: fixes[index][3], level: own?.level, isCovered: state === "warnings_on", isNamed, facingDeg: facings[index] });
  }
  $("clock").textContent = clock.format(1000 * now);
  const form = $("near-miss");
  if (form) [form.happened_at.value, form[NORTH].value, form[EAST].value] = [new Date(1000 * now).toISOString(), map.getCenter().lat, map.wrapLatLng(map.getCenter()).lng];
}

function togglePlay() {
  clearInterval(timer);
  if (!timer && slider.valueAsNumber >= Number(slider.max)) slider.value = 0;
  timer = timer ? null : setInterval(() => {
    slider.stepUp();
    show();
    if (slider.valueAsNumber >= Number(slider.max)) togglePlay();
  }, 100);
  $("play").textContent = timer ? "Pause" : "Play";
}

const place = location.hash.slice(1).split(",").map(Number);
if (place.length === 2 && place.every(Number.isFinite)) map.setView(place, CLOSE_ZOOM);
else frame(map, $("near-miss") || !devices.length ? shapes : L.featureGroup(), devices.flatMap((each) => each.points));
slider.value = slider.max / 2;
slider.oninput = show;
$("play").onclick = togglePlay;
map.on("moveend", show);
show();
