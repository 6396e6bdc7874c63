// Drawing and changing hazards, areas and the boundary.
import { api, element, sitePath, words } from "./api.js";
import { MachineZone, reachM } from "./machine_zone.js";
import { placePlan } from "./plan.js";
import { createMap, frame, isFloor, loadShapes, offset, shapeLayer } from "./site_map.js";
import { Sketch } from "./sketch.js";
import { machineZone, showZone, typeLabel } from "./zone_form.js";

const $ = (id) => document.getElementById(id);
const form = $("shape");
const fields = form.elements;
const { map, site, plan } = await createMap();
const shapes = L.featureGroup().addTo(map);
const sketch = new Sketch(map, () => [fields.radius_m.valueAsNumber || 0, editing.kind === "hazard" ? fields.buffer_m.valueAsNumber || 0 : 0]);
const workers = (await api("GET", `${sitePath}/devices`)).items.filter((each) => each.kind === "worker");
const usualM = isFloor ? 2 : 10;
const preview = L.layerGroup().addTo(map);
let editing = null;

const HOW = {
  Point: "Click the map at its centre.",
  Polygon: "Click the map at each corner. Drag a corner to move it.",
  LineString: "Click along its middle. Drag a point to move it.",
};
const kindOf = (feature) => feature.properties.kind ?? "hazard";
const collection = () => (editing.kind === "hazard" ? "hazards" : "areas");

function caption(feature) {
  const { hazard_type, machine_type, length_m, width_m, radius_m } = feature.properties;
  if (feature.geometry) return typeLabel(hazard_type) ?? words(kindOf(feature));
  return length_m ? `${words(machine_type ?? "machine")}, ${length_m} × ${width_m} m` : `Machine, with a circle of ${radius_m} m`;
}

/** A machine has no place of its own, so it is shown in the middle of the map. */
function previewMachine() {
  preview.clearLayers();
  if (!editing || editing.feature.geometry) return;
  const [zone, at] = [new MachineZone(machineZone()), map.getCenter()];
  zone.update(at, 0, []);
  preview.addLayer(zone.layer).addLayer(L.circleMarker(at, { radius: 4, color: "#fff", weight: 1.5, fillColor: "#000", fillOpacity: 1, interactive: false }));
}

function zoomToMachine() {
  const roomM = Math.max(2 * reachM(machineZone()), isFloor ? 4 : 15);
  map.fitBounds([-roomM, roomM].map((m) => offset(map.getCenter(), m, m)), { animate: false });
}

async function reload() {
  const features = await loadShapes();
  shapes.clearLayers();
  for (const feature of features.filter((each) => each.outlines)) {
    shapeLayer(feature, features.length <= 25).on("click", () => editing || setTimeout(edit, 0, feature)).addTo(shapes);
  }
  $("shapes").replaceChildren(...features.map((feature) => element("li", { className: kindOf(feature) },
    element("button", { className: "plain", onclick: () => edit(feature) }, feature.properties.name),
    element("small", {}, caption(feature)))));
  return features;
}

function addPeriod({ days, start, end }) {
  const row = $("period").content.firstElementChild.cloneNode(true);
  for (const box of row.querySelectorAll("[type=checkbox]")) box.checked = days.includes(box.value);
  const times = row.querySelectorAll("[type=time]");
  [times[0].value, times[1].value] = [start, end];
  row.querySelector("button").onclick = () => row.remove();
  $("periods").append(row);
}

const ticked = (within) => [...within.querySelectorAll(":checked")].map((box) => box.value);

function readSchedule() {
  return [...$("periods").children].map((row) => {
    const [start, end] = [...row.querySelectorAll("[type=time]")].map((input) => input.value);
    return { days: ticked(row), start, end };
  });
}

async function edit(feature) {
  const kind = kindOf(feature);
  const permitted = kind === "hazard" && feature.id ? (await api("GET", `/hazards/${feature.id}/permits`)).device_ids : [];
  editing = { kind, feature };
  form.reset();
  for (const [name, value] of Object.entries(feature.properties)) if (fields[name]) fields[name].value = value;
  const isDrawn = Sketch.canEdit(feature.geometry);
  const parts = [kind, isDrawn && "drawn", kind === "hazard" && (feature.geometry ? "fixed" : "machine")];
  for (const part of form.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.split(" ").some((each) => parts.includes(each));
  showZone(feature);
  fields.name.required = kind !== "boundary";
  $("periods").replaceChildren();
  feature.properties.schedule?.forEach(addPeriod);
  $("permits").replaceChildren(...workers.map(({ id, name }) =>
    element("label", { className: "check" }, element("input", { type: "checkbox", value: id, checked: permitted.includes(id) }), name)));
  $("shape-title").textContent = feature.id ? feature.properties.name : `New ${kind === "rest" ? "rest area" : kind}`;
  $("how").textContent = HOW[feature.geometry?.type] ?? "";
  $("delete").hidden = kind === "boundary" ? !site.boundary : !feature.id || !feature.geometry;
  form.querySelector(".error").textContent = "";
  [form.hidden, $("overview").hidden] = [false, true];
  if (isDrawn) sketch.start(feature.geometry);
  if (!feature.geometry) zoomToMachine();
  previewMachine();
  fields.name.focus();
}

function close() {
  sketch.stop();
  [editing, form.hidden, $("overview").hidden] = [null, true, false];
  previewMachine();
}

async function attempt(work) {
  try {
    await work();
  } catch (error) {
    form.querySelector(".error").textContent = error.message;
    return;
  }
  if (editing.kind === "boundary") return location.reload();
  close();
  await reload();
}

async function save() {
  const { kind, feature } = editing;
  const geometry = Sketch.canEdit(feature.geometry) ? sketch.geometry() : feature.geometry;
  if (kind === "boundary") return api("PATCH", sitePath, { boundary: geometry });
  const properties = { ...feature.properties, schedule: readSchedule() };
  for (const input of form.querySelectorAll("[name]")) if (!input.closest("[hidden]")) properties[input.name] = input.value;
  if (!geometry) Object.assign(properties, machineZone());
  const [method, path] = feature.id ? ["PUT", `/${collection()}/${feature.id}`] : ["POST", `${sitePath}/${collection()}`];
  feature.id = (await api(method, path, { type: "Feature", geometry, properties })).id;
  if (kind === "hazard") await api("PUT", `/hazards/${feature.id}/permits`, { device_ids: ticked($("permits")) });
}

for (const button of document.querySelectorAll("[data-draw]")) {
  const { draw: type, kind } = button.dataset;
  const radius_m = { Point: usualM, LineString: kind === "obstacle" ? 0.1 : 0.3 * usualM, Polygon: 0 }[type];
  const properties = kind ? { kind, radius_m, shields_from: kind === "walkway" ? "machines" : "nothing" } : { radius_m, buffer_m: usualM };
  button.onclick = () => edit({ properties, geometry: (kind === "boundary" && site.boundary) || { type, coordinates: [] } });
}
form.onsubmit = (event) => {
  event.preventDefault();
  attempt(save);
};
form.oninput = form.onchange = () => {
  sketch.draw();
  previewMachine();
};
map.on("move", previewMachine);
form.onkeydown = (event) => event.key === "Escape" && close();
$("cancel").onclick = close;
$("undo").onclick = () => sketch.undo();
$("add-corner").onclick = () => sketch.add(map.getCenter());
$("add-period").onclick = () => addPeriod({ days: ["mon", "tue", "wed", "thu", "fri"], start: "07:00", end: "18:00" });
$("delete").onclick = () => confirm("Delete it? Nobody will be warned of it any more.") && attempt(() =>
  editing.kind === "boundary" ? api("PATCH", sitePath, { boundary: null }) : api("DELETE", `/${collection()}/${editing.feature.id}`));

if (plan) placePlan(map, plan);
const listed = await reload();
frame(map, shapes);
// A machine's page links to its hazard.
const linked = listed.find((each) => kindOf(each) === "hazard" && `#${each.id}` === location.hash);
if (linked) await edit(linked);
document.body.classList.add("ready");
