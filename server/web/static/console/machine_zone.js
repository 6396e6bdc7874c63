// A machine's zone on a map: a circle, or its body, its swing and the band that it will sweep.
// Points here are [east, north] in metres from the antenna, and angles are clockwise from north.
import { COLOURS, metresBetween, offset } from "./site_map.js";

// A shorter step of a forecast says little about direction.
const LEAST_STEP_M = 0.5;
// Nor does travel that the error of a fix could explain.
const LEAST_TRAVEL_M = 2;

const radians = (degrees) => (degrees * Math.PI) / 180;
const along = ([east, north], angle, metres) => [east + metres * Math.sin(angle), north + metres * Math.cos(angle)];
const hasBody = (zone) => Boolean(zone.length_m && zone.width_m);

/** From the antenna to the furthest edge of the zone, whichever way the machine faces. */
export function reachM(zone) {
  if (!hasBody(zone)) return zone.radius_m ?? 0;
  const offsetM = Math.abs(zone.antenna_forward_m ?? 0);
  return Math.max(Math.hypot(zone.length_m / 2 + offsetM, zone.width_m / 2), (zone.swing_m ?? 0) + offsetM) + (zone.radius_m ?? 0);
}

const middleOf = (zone, antenna, facing) => along(antenna, facing, -(zone.antenna_forward_m ?? 0));
const circle = (centre, metres) => Array.from({ length: 32 }, (_, n) => along(centre, (n * Math.PI) / 16, metres));

/** The rectangle, clockwise from its front right corner, rounded off `marginM` further out. */
function outline(zone, antenna, facing, marginM) {
  const middle = middleOf(zone, antenna, facing);
  return [[1, 1], [-1, 1], [-1, -1], [1, -1]].flatMap(([ahead, right], quarter) => {
    const corner = along(along(middle, facing, (ahead * zone.length_m) / 2), facing + Math.PI / 2, (right * zone.width_m) / 2);
    return marginM ? [0, 1, 2, 3].map((n) => along(corner, facing + ((quarter + n / 3) * Math.PI) / 2, marginM)) : [corner];
  });
}

function convexHull(points) {
  const sorted = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  const turnsLeft = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]);
  return [sorted, sorted.toReversed()].flatMap((side) => {
    const chain = [];
    for (const point of side) {
      while (chain.length > 1 && !turnsLeft(chain.at(-2), chain.at(-1), point)) chain.pop();
      chain.push(point);
    }
    return chain.slice(0, -1);
  });
}

/** A piece for each step of the path. The body turns with the path, forwards or in reverse. */
function sweep(zone, path, facing) {
  const shapeAt = (at) => (facing === null ? circle(at, reachM(zone)) : outline(zone, at, facing, zone.radius_m));
  const pieces = [];
  let from = path[0];
  for (const to of path) {
    const [east, north] = [to[0] - from[0], to[1] - from[1]];
    if (Math.hypot(east, north) < LEAST_STEP_M) continue;
    const [before, travel] = [shapeAt(from), Math.atan2(east, north)];
    if (facing !== null) facing = Math.cos(travel - facing) < 0 ? travel + Math.PI : travel;
    pieces.push(convexHull([...before, ...shapeAt(to)]));
    from = to;
  }
  return pieces;
}

/** For each fix of a track, the facing that it reported, or else the way that it last travelled. */
export function facingsAlong(points, fixes) {
  let [from, known] = [points[0], null];
  return fixes.map(({ accuracyM, facingDeg }, index) => {
    const [east, north] = metresBetween(from, points[index]);
    if (Number.isFinite(facingDeg)) [from, known] = [points[index], facingDeg];
    else if (Math.hypot(east, north) > Math.max(LEAST_TRAVEL_M, accuracyM ?? 0)) [from, known] = [points[index], (Math.atan2(east, north) * 180) / Math.PI];
    return known;
  });
}

export class MachineZone {
  constructor(zone) {
    const style = { interactive: false, color: COLOURS.danger, weight: 1, fillOpacity: 0.1, smoothFactor: 0.2 };
    this.zone = zone;
    this.circle = L.circle([0, 0], { ...style, radius: reachM(zone) });
    // With this rule, pieces that overlap are shaded once.
    this.band = L.polygon([], { ...style, stroke: false, fillColor: COLOURS.warning, fillOpacity: 0.2, fillRule: "nonzero" });
    this.enclosing = L.polygon([], { ...style, color: COLOURS.machine, dashArray: "4 4", fillOpacity: 0.08 });
    this.swing = L.polygon([], style);
    this.clearance = L.polygon([], style);
    this.body = L.polygon([], { ...style, color: COLOURS.machine, weight: 1.5, fillColor: "#ffc400", fillOpacity: 0.6 });
    this.layer = L.layerGroup(hasBody(zone) ? [this.band, this.swing, this.clearance, this.enclosing, this.body] : [this.circle]);
  }

  update(at, facingDeg, forecast) {
    const { zone } = this;
    if (!hasBody(zone)) return void this.circle.setLatLng(at);
    const [here, clearanceM, isKnown] = [[0, 0], zone.radius_m ?? 0, Number.isFinite(facingDeg)];
    const facing = isKnown ? radians(facingDeg) : null;
    const placed = (ring) => ring.map((point) => offset(at, ...point));
    this.band.setLatLngs(sweep(zone, forecast.map((each) => metresBetween(at, each)), facing).map((piece) => [placed(piece)]));
    this.clearance.setLatLngs(placed(isKnown ? outline(zone, here, facing, clearanceM) : circle(here, reachM(zone))));
    this.enclosing.setLatLngs(placed(isKnown ? [] : circle(here, reachM(zone) - clearanceM)));
    this.swing.setLatLngs(placed(isKnown && zone.swing_m ? circle(middleOf(zone, here, facing), zone.swing_m + clearanceM) : []));
    this.body.setLatLngs(placed(isKnown ? outline(zone, here, facing, 0) : []));
  }
}
