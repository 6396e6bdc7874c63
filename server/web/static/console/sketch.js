// A shape being drawn, with a handle on each corner and its zone and buffer shown to scale.
import { COLOURS, latLng, offset } from "./site_map.js";

const LEAST_CORNERS = { Point: 1, LineString: 2, Polygon: 3 };
export const handle = (at) => L.marker(at, { draggable: true, icon: L.divIcon({ className: "handle", iconSize: [20, 20] }) });

export class Sketch {
  /** An imported shape with holes, several parts or very many corners keeps its outline. */
  static canEdit(geometry) {
    const isPlain = geometry?.type in LEAST_CORNERS && !(geometry.type === "Polygon" && geometry.coordinates.length > 1);
    return isPlain && geometry.coordinates.flat(2).length < 400;
  }

  constructor(map, sizes) {
    Object.assign(this, { map, sizes, corners: [], preview: L.layerGroup().addTo(map) });
    map.on("click", (event) => this.type && this.add(event.latlng));
    map.on("zoomend", () => this.draw());
  }

  start({ type, coordinates }) {
    this.stop();
    this.type = type;
    this.map.getContainer().classList.add("drawing");
    const corners = { Point: () => [coordinates], LineString: () => coordinates, Polygon: () => coordinates[0].slice(0, -1) };
    if (coordinates.length) corners[type]().map(latLng).forEach((at) => this.add(at));
  }

  stop() {
    while (this.corners.length) this.undo();
    this.type = null;
    this.map.getContainer().classList.remove("drawing");
  }

  add(at) {
    if (this.type === "Point") this.undo();
    this.corners.push(handle(at).on("drag", () => this.draw()).addTo(this.map));
    this.draw();
  }

  undo() {
    this.corners.pop()?.remove();
    this.draw();
  }

  draw() {
    this.preview.clearLayers();
    const points = this.corners.map((corner) => corner.getLatLng());
    if (!points.length) return;
    const [radius, buffer] = this.sizes();
    const pixelsPerMetre = this.map.project(points[0]).distanceTo(this.map.project(offset(points[0], 1, 0)));
    for (const [reach, color] of [[radius + buffer, COLOURS.buffer], [radius, COLOURS.danger]]) {
      // A line with round ends, as wide as the zone, is the zone.
      const style = { color, opacity: 0.3, fillOpacity: 0.2, weight: Math.max(2, 2 * reach * pixelsPerMetre), interactive: false };
      const layer = this.type === "Point" ? L.circle(points[0], { ...style, radius: reach, weight: 1 })
        : (this.type === "Polygon" ? L.polygon : L.polyline)(points, style);
      layer.addTo(this.preview);
    }
  }

  geometry() {
    const corners = this.corners.map((corner) => this.map.wrapLatLng(corner.getLatLng())).map(({ lat, lng }) => [lng, lat]);
    if (corners.length < LEAST_CORNERS[this.type]) throw new Error(`Click the map first: it takes ${LEAST_CORNERS[this.type]} or more points.`);
    return { type: this.type, coordinates: { Point: corners[0], LineString: corners, Polygon: [[...corners, corners[0]]] }[this.type] };
  }
}
