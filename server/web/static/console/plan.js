// Placing the site plan, by its two handles or by its numbers.
import { EAST, metresBetween, NORTH, offset } from "./site_map.js";
import { handle } from "./sketch.js";

export function placePlan(map, { placement, place }) {
  const panel = document.getElementById("plan");
  const form = document.querySelector("#placing form");
  const [middle, edge] = [handle([0, 0]), handle([0, 0])];
  const handles = L.layerGroup([middle, edge]);

  function show(changes, dragged) {
    Object.assign(placement, changes);
    const turn = (placement.rotation_deg * Math.PI) / 180;
    const centre = L.latLng(placement[NORTH], placement[EAST]);
    if (dragged !== middle) middle.setLatLng(centre);
    if (dragged !== edge) edge.setLatLng(offset(centre, (Math.cos(turn) * placement.width_m) / 2, (-Math.sin(turn) * placement.width_m) / 2));
    for (const [name, value] of Object.entries(dragged === form ? {} : placement)) form.elements[name].value = +value.toFixed(name.length === 3 ? 7 : 2);
    place(placement);
  }

  middle.on("drag", ({ latlng }) => show({ [NORTH]: latlng.lat, [EAST]: latlng.lng }, middle));
  edge.on("drag", ({ latlng }) => {
    const [east, north] = metresBetween(middle.getLatLng(), latlng);
    show({ width_m: 2 * Math.hypot(east, north), rotation_deg: (-Math.atan2(north, east) * 180) / Math.PI }, edge);
  });
  form.oninput = ({ target }) => Number.isFinite(target.valueAsNumber) && show({ [target.name]: target.valueAsNumber }, form);
  panel.ontoggle = () => (panel.open ? handles.addTo(map) : handles.remove());
  document.getElementById("placing").hidden = false;
  show({});
}
