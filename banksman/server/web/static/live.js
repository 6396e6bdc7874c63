const COLOURS = { danger: "#b3261e", warning: "#e07b00", buffer: "#b59a00", on: "#1f6fb2", off: "#77818c" };
const URGENCY = ["danger", "warning", "buffer"];
const picker = document.getElementById("site");
const status = document.getElementById("status");
const map = L.map("map", { maxZoom: 22, zoomSnap: 0.25, attributionControl: false });
L.control.scale({ imperial: false }).addTo(map);
const fixedLayer = L.featureGroup().addTo(map);
const movingLayer = L.featureGroup().addTo(map);
let shown = {};

async function get(path) {
  const reply = await fetch(`/api/v1/${path}`, { signal: AbortSignal.timeout(3000) });
  if (!reply.ok) throw new Error(reply.statusText);
  return reply.json();
}

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function card(title, detail, level) {
  const item = element("li", title, level);
  item.append(element("small", detail));
  return item;
}

async function drawHazards(site) {
  const { features } = await get(`sites/${site}/hazards`);
  fixedLayer.clearLayers();
  const style = { color: COLOURS.danger, weight: 2 };
  for (const feature of features.filter((each) => each.geometry)) {
    const pointToLayer = (_, at) => L.circle(at, { radius: feature.properties.radius_m });
    L.geoJSON(feature, { style, pointToLayer }).bindTooltip(element("span", feature.properties.name)).addTo(fixedLayer);
  }
  return features.filter((each) => !each.geometry).map((each) => each.properties);
}

function drawDevices(live) {
  movingLayer.clearLayers();
  for (const device of live.devices.filter((each) => each.path.length)) {
    const path = device.path.map(([lon, lat]) => [lat, lon]);
    const level = live.alerts.find((alert) => alert.device_id === device.id)?.current_level;
    const color = COLOURS[level ?? (device.coverage === "warnings_on" ? "on" : "off")];
    for (const zone of shown.carried.filter((each) => each.carried_by === device.id)) {
      L.circle(path[0], { radius: zone.radius_m, color: COLOURS.danger, weight: 1 }).addTo(movingLayer);
    }
    L.polyline(path, { color, weight: 2, dashArray: "3 4" }).addTo(movingLayer);
    L.circleMarker(path[0], { radius: device.kind === "machine" ? 7 : 5, color, fillOpacity: 1 })
      .bindTooltip(element("span", device.name)).addTo(movingLayer);
  }
}

async function refresh() {
  if (!picker.value) {
    picker.replaceChildren(...(await get("sites")).items.map((site) => new Option(site.name, site.id)));
    if (!picker.value) return "There is no site yet.";
  }
  const site = picker.value;
  const [live, history] = await Promise.all([get(`sites/${site}/live`), get(`sites/${site}/alerts?limit=30`)]);
  if (shown.site !== site) shown = { site };
  if (shown.version !== live.site_version) {
    Object.assign(shown, { version: live.site_version, carried: await drawHazards(site) });
  }
  if (!shown.framed) {
    const { lat, lon } = await get(`sites/${site}`);
    const seen = live.devices.filter((each) => each.path.length).map((each) => each.path[0].toReversed());
    map.setView([lat, lon], 17);
    if (seen.length) map.fitBounds(L.latLngBounds(seen).extend(fixedLayer.getBounds()).pad(0.15), { maxZoom: 19 });
    shown.framed = seen.length > 0;
  }
  live.alerts.sort((a, b) => URGENCY.indexOf(a.current_level) - URGENCY.indexOf(b.current_level));
  drawDevices(live);
  const fill = (id, cards) => document.getElementById(id).replaceChildren(...cards);
  fill("open-alerts", live.alerts.map((a) => card(`${a.device} · ${a.hazard}`, a.current_level, a.current_level)));
  fill("uncovered", live.devices.filter((d) => d.reason).map((d) => card(d.name, d.reason.replace("_", " "))));
  fill("history", history.items.map((a) => card(
    `${a.device} · ${a.hazard}`,
    `${new Date(a.started_at).toLocaleTimeString()} · ${a.level} · ${a.outcome?.replace("_", " ") ?? "open"}`,
    a.level,
  )));
  return live.evaluating ? null : "The engine has stalled: warnings are off.";
}

history.replaceState(null, "", "/");
for (;;) {
  const trouble = await refresh().catch(() => "No answer from the server: this page is out of date.");
  status.textContent = trouble ?? "Live";
  status.classList.toggle("stale", Boolean(trouble));
  await new Promise((resume) => setTimeout(resume, 500));
}
