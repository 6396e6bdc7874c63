// Workers and machines on a map.
import { MachineZone, reachM } from "./machine_zone.js";
import { COLOURS, label } from "./site_map.js";

/** A worker or a machine. Its layers are kept and moved, so that hundreds stay smooth. */
export class Mover {
  constructor(map, { name, kind }, carried) {
    this.isMachine = kind === "machine";
    this.name = label(name);
    const still = { interactive: false };
    this.zones = carried.map((zone) => new MachineZone(zone));
    this.accuracy = L.circle([0, 0], { ...still, radius: 0, stroke: false, fillOpacity: 0.12 });
    this.forecast = L.polyline([], { ...still, weight: 2, dashArray: "3 5" });
    this.dot = L.circleMarker([0, 0], { radius: this.isMachine ? 7 : 5, color: "#fff", weight: 1.5, fillOpacity: 1 });
    this.ring = L.circleMarker([0, 0], { ...still, radius: 11, color: COLOURS.muted, weight: 3, fill: false });
    const dashed = { ...still, color: COLOURS.danger, weight: 2, dashArray: "6 5", fillOpacity: 0.1 };
    this.leftSpot = L.circleMarker([0, 0], { ...still, radius: 5, color: COLOURS.machine, weight: 2, fill: false })
      .bindTooltip(label(`${name} may still be here`), { permanent: true, direction: "bottom", className: "left-at" });
    this.left = [...carried.map((zone) => L.circle([0, 0], { ...dashed, radius: reachM(zone) })), this.leftSpot];
    this.group = L.layerGroup([...this.zones.map((zone) => zone.layer), this.accuracy, this.forecast, this.dot]).addTo(map);
  }

  update(at, { forecast = [], accuracy = 0, level, isCovered, isNamed, isMuted, leftAt, facingDeg }) {
    const color = COLOURS[level ?? (!isCovered ? "off" : this.isMachine ? "machine" : "on")];
    for (const zone of this.zones) zone.update(at, facingDeg, forecast);
    for (const layer of [this.accuracy, this.dot]) layer.setLatLng(at);
    this.accuracy.setRadius(accuracy ?? 0).setStyle({ fillColor: color });
    this.forecast.setLatLngs(forecast).setStyle({ color });
    this.dot.setStyle({ fillColor: color });
    if (isNamed !== this.isNamed) this.dot.unbindTooltip().bindTooltip(this.name, { permanent: isNamed, direction: this.isMachine ? "bottom" : "top", offset: [0, this.isMachine ? 14 : 0] });
    this.isNamed = isNamed;
    this.place(this.ring, isMuted && at);
    for (const layer of this.left) this.place(layer, leftAt);
  }

  /** A layer with no place is taken off the map. */
  place(layer, at) {
    if (at) this.group.addLayer(layer.setLatLng(at));
    else if (this.group.hasLayer(layer)) this.group.removeLayer(layer);
  }

  remove() {
    this.group.remove();
  }
}

export const carriedBy = (features, id) => features.map((each) => each.properties).filter((each) => each.carried_by === id);
