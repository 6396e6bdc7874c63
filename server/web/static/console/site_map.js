// The map that every page shares: a metre grid, optional tiles, the plan, and the site's shapes.
import { api, element, sitePath } from "./api.js";

export const COLOURS = {
  danger: "#b3261e", warning: "#d96b00", buffer: "#a88a00", on: "#1565a8", off: "#7a8591", machine: "#17212b", muted: "#6a2fd0",
  walkway: "#1b7f4d", rest: "#1565a8", intersection: "#7048a8", obstacle: "#4a5560",
};
const METRES_PER_DEGREE = 111320;
const site = await api("GET", sitePath);
// On a floor, Leaflet's lng is x and its lat is y. Its zoom levels match those of a map of the Earth.
export const isFloor = site.crs === "local";
export const [EAST, NORTH] = isFloor ? ["x", "y"] : ["lon", "lat"];
const FLOOR = { ...L.CRS.Simple, scale: (zoom) => 2 ** (zoom - 17), zoom: (scale) => Math.log2(scale) + 17 };
export const CLOSE_ZOOM = isFloor ? 23 : 19.5;

export const latLng = ([lon, lat]) => L.latLng(lat, lon);
// Leaflet reads a string as HTML, so a name always goes in as an element.
export const label = (name) => element("span", {}, name);

/** The point that is `east` and `north` metres from another. */
export function offset(from, east, north) {
  if (isFloor) return L.latLng(from.lat + north, from.lng + east);
  return L.latLng(from.lat + north / METRES_PER_DEGREE, from.lng + east / (METRES_PER_DEGREE * Math.cos((from.lat * Math.PI) / 180)));
}

export function metresBetween(from, to) {
  const metre = offset(from, 1, 1);
  return [(to.lng - from.lng) / (metre.lng - from.lng), (to.lat - from.lat) / (metre.lat - from.lat)];
}

function addGrid(map, origin) {
  const grid = L.polyline([], { color: "#17212b", opacity: 0.09, weight: 1, interactive: false }).addTo(map);
  const scale = L.control({ position: "bottomleft" });
  const caption = element("div", { className: "grid-size" });
  let size = "";
  scale.onAdd = () => caption;
  scale.addTo(map);
  map.on("moveend", () => {
    const view = map.getBounds().pad(0.2);
    const [[west, south], [east, north]] = [view.getSouthWest(), view.getNorthEast()].map((corner) => metresBetween(origin, corner));
    const step = [1, 5, 10, 20, 50, 100, 500, 1000, 10000].find((each) => (east - west) / each < 40) ?? 100000;
    const lines = [];
    for (let x = Math.ceil(west / step) * step; x < east; x += step) lines.push([offset(origin, x, south), offset(origin, x, north)]);
    for (let y = Math.ceil(south / step) * step; y < north; y += step) lines.push([offset(origin, west, y), offset(origin, east, y)]);
    grid.setLatLngs(lines);
    caption.textContent = size = `Squares of ${step} m`;
  });
  // A floor's shapes must be drawn where its feed says that they are.
  if (isFloor) map.on("mousemove", ({ latlng }) => (caption.textContent = `${size} · x ${latlng.lng.toFixed(2)}, y ${latlng.lat.toFixed(2)}`));
}

async function addPlan(map) {
  const { placement } = await api("GET", `${sitePath}/plan`);
  if (!placement) return null;
  const image = element("img", { src: `/api/v1${sitePath}/plan/image` });
  if (!(await image.decode().then(() => true, () => false))) return null;
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const picture = svg.appendChild(document.createElementNS(svg.namespaceURI, "image"));
  // A square that holds the image at any turn, in units of the image's width.
  const [height, reach] = [image.height / image.width, Math.hypot(1, image.height / image.width) / 2];
  svg.setAttribute("viewBox", [-reach, -reach, 2 * reach, 2 * reach].join(" "));
  for (const [name, value] of Object.entries({ href: image.src, x: -0.5, y: -height / 2, width: 1, height })) picture.setAttribute(name, value);
  const overlay = L.svgOverlay(svg, map.getBounds(), { opacity: 0.75, pane: "tilePane" }).addTo(map);
  const place = ({ [NORTH]: lat, [EAST]: lon, width_m, rotation_deg }) => {
    const corner = (sign) => offset(L.latLng(lat, lon), sign * reach * width_m, sign * reach * width_m);
    picture.setAttribute("transform", `rotate(${rotation_deg})`);
    overlay.setBounds(L.latLngBounds(corner(-1), corner(1)));
  };
  place(placement);
  return { placement, place };
}

/** Where names would overlap, only the last drawn is shown. Hazards are drawn after areas. */
function thinNames(map) {
  const shown = [];
  for (const name of [...map.getContainer().querySelectorAll(".place-name")].reverse()) {
    const box = name.firstElementChild.getBoundingClientRect();
    const isCrowded = shown.some((other) => box.left < other.right && other.left < box.right && box.top < other.bottom && other.top < box.bottom);
    name.style.visibility = isCrowded ? "hidden" : "";
    if (!isCrowded) shown.push(box);
  }
}

export async function createMap() {
  const map = L.map("map", { minZoom: 10, maxZoom: CLOSE_ZOOM + 2.5, zoomSnap: 0.25, preferCanvas: true, ...(isFloor && { crs: FLOOR }) });
  const origin = L.latLng(site.lat ?? 0, site.lon ?? 0);
  let thinning;
  map.on("zoomend tooltipopen", () => {
    clearTimeout(thinning);
    thinning = setTimeout(thinNames, 50, map);
  });
  map.attributionControl.setPrefix("Leaflet");
  L.control.scale({ imperial: false }).addTo(map);
  if (site.tile_url && !isFloor) L.tileLayer(site.tile_url, { maxZoom: 22, maxNativeZoom: 19, attribution: label(site.tile_credit).innerHTML }).addTo(map);
  else addGrid(map, origin);
  if (site.boundary) L.geoJSON(site.boundary, { style: { color: COLOURS.machine, weight: 1.5, dashArray: "8 6", fill: false }, interactive: false }).addTo(map);
  map.setView(origin, CLOSE_ZOOM - 1.5);
  return { map, site, plan: await addPlan(map) };
}

/** One fixed hazard or area, with its buffer. */
export function shapeLayer({ outlines, properties }, isNamed = true) {
  const color = COLOURS[properties.kind ?? "danger"];
  const zone = L.geoJSON(outlines.zone, { style: { color, weight: 1.5, fillOpacity: properties.kind ? 0.1 : 0.18 } });
  zone.bindTooltip(label(properties.name), { permanent: isNamed, direction: "center", className: "place-name" });
  const style = { color: COLOURS.buffer, weight: 1, dashArray: "4 4", fillOpacity: 0.06 };
  return L.featureGroup([...(outlines.buffer ? [L.geoJSON(outlines.buffer, { style, interactive: false })] : []), zone]);
}

export function drawShapes(group, features) {
  const drawn = features.filter((each) => each.outlines);
  group.clearLayers();
  for (const feature of drawn) shapeLayer(feature, drawn.length <= 25).addTo(group);
}

export async function loadShapes() {
  const [hazards, areas] = await Promise.all(["hazards", "areas"].map((kind) => api("GET", `${sitePath}/${kind}`)));
  return [...areas.features, ...hazards.features];
}

export function frame(map, group, points = []) {
  const bounds = L.latLngBounds(points).extend(group.getBounds());
  if (bounds.isValid()) map.fitBounds(bounds.pad(0.08), { maxZoom: CLOSE_ZOOM, animate: false });
}
