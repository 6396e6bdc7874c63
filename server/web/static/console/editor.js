// Drawing and changing hazards, areas and the boundary.
import { api, element, sitePath, words } from "./api.js";
import { placePlan } from "./plan.js";
import { createMap, frame, isFloor, loadShapes, shapeLayer } from "./site_map.js";
import { Sketch } from "./sketch.js";

const $ = (id) => document.getElementById(id);
const form = $("shape");
const fields = form.elements;
const { map, site, plan } = await createMap();
const shapes = L.featureGroup().addTo(map);
const sketch = new Sketch(map, () => [fields.radius_m.valueAsNumber || 0, editing.kind === "hazard" ? fields.buffer_m.valueAsNumber || 0 : 0]);
const workers = (await api("GET", `${sitePath}/devices`)).items.filter((each) => each.kind === "worker");
const usualM = isFloor ? 2 : 10;
let editing = null;

const HOW = {
  Point: "Click the map at its centre.",
  Polygon: "Click the map at each corner. Drag a corner to move it.",
  LineString: "Click along its middle. Drag a point to move it.",
};
const kindOf = (feature) => feature.properties.kind ?? "hazard";
const collection = () => (editing.kind === "hazard" ? "hazards" : "areas");

async function reload() {
  const features = await loadShapes();
  shapes.clearLayers();
  for (const feature of features.filter((each) => each.outlines)) {
    shapeLayer(feature, features.length <= 25).on("click", () => editing || setTimeout(edit, 0, feature)).addTo(shapes);
  }
  $("shapes").replaceChildren(...features.map((feature) => element("li", { className: kindOf(feature) },
    element("button", { className: "plain", onclick: () => edit(feature) }, feature.properties.name),
    element("small", {}, feature.geometry ? words(kindOf(feature)) : "Machine"))));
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
  for (const part of form.querySelectorAll("[data-for]")) {
    part.hidden = !part.dataset.for.split(" ").some((each) => each === kind || (each === "drawn" && isDrawn));
  }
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
  fields.name.focus();
}

function close() {
  sketch.stop();
  [editing, form.hidden, $("overview").hidden] = [null, true, false];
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
form.oninput = () => sketch.draw();
form.onkeydown = (event) => event.key === "Escape" && close();
$("cancel").onclick = close;
$("undo").onclick = () => sketch.undo();
$("add-corner").onclick = () => sketch.add(map.getCenter());
$("add-period").onclick = () => addPeriod({ days: ["mon", "tue", "wed", "thu", "fri"], start: "07:00", end: "18:00" });
$("delete").onclick = () => confirm("Delete it? Nobody will be warned of it any more.") && attempt(() =>
  editing.kind === "boundary" ? api("PATCH", sitePath, { boundary: null }) : api("DELETE", `/${collection()}/${editing.feature.id}`));

if (plan) placePlan(map, plan);
await reload();
frame(map, shapes);
document.body.classList.add("ready");
