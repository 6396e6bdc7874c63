// The summary's map of where hazard zones were entered.
import { createMap, drawShapes, frame, label, loadShapes, offset } from "./site_map.js";

const { cells, cellM } = document.getElementById("map").dataset;
const { map } = await createMap();
const shapes = L.featureGroup().addTo(map);
const places = JSON.parse(cells).map(([lat, lon, entries]) => ({ at: L.latLng(lat, lon), entries }));

drawShapes(shapes, await loadShapes());
for (const { at, entries } of places) {
  const corners = [-0.5, 0.5].map((side) => offset(at, side * cellM, side * cellM));
  const style = { stroke: false, fillColor: "#3b0a63", fillOpacity: 0.2 + (0.7 * entries) / places[0].entries };
  L.rectangle(corners, style).bindTooltip(label(`Entries: ${entries}`)).addTo(map);
}
frame(map, shapes, places.map((each) => each.at));
