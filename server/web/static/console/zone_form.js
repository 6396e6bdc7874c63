// The part of the editor's form that follows from a hazard's type or a machine's body.
const $ = (id) => document.getElementById(id);
const fields = $("shape").elements;
const defaults = JSON.parse($("shape").dataset.defaults);
const SIZES = ["length_m", "width_m", "swing_m", "antenna_forward_m"];
const WARNED = { people: "people", machines: "machines", both: "people and machines" };
let shape = null; // none for a machine
let hadBody = false;
// What a machine's zone was with a body and without, so that a change of mind loses nothing.
let zones = new Map();

const hasBody = () => !shape && $("body").value !== "circle";
const fill = (values) => Object.entries(values).forEach(([name, value]) => (fields[name].value = value));
export const typeLabel = (type) => Object.fromEntries(defaults.labels)[type];

function showBody() {
  hadBody = hasBody();
  $("sizes").hidden = $("sizes").disabled = !hadBody;
  $("radius-title").textContent = hadBody ? "Clearance (m)" : "Reach (m)";
  $("radius-hint").textContent = hadBody ? "Around its body." : shape ? "From the point, line or outline." : "From its phone or tracker.";
}

/** Call it once the form holds the feature's properties. */
export function showZone({ geometry, properties }) {
  shape = geometry?.type.replace("Multi", "");
  zones = new Map();
  $("body").value = properties.machine_type ?? (properties.length_m ? "other" : "circle");
  $("zone-changed").hidden = true;
  showBody();
}

/** A machine's sizes as the form has them. A circle has null for those of a body. */
export function machineZone() {
  const size = (name) => (fields[name].value === "" ? null : fields[name].valueAsNumber);
  return {
    ...Object.fromEntries(SIZES.map((name) => [name, hasBody() ? size(name) : null])),
    machine_type: $("body").value in defaults.bodies ? $("body").value : null,
    radius_m: size("radius_m"),
  };
}

fields.hazard_type.onchange = () => fill(defaults.zones[fields.hazard_type.value][shape]);

$("body").onchange = () => {
  fill(defaults.bodies[$("body").value] ?? {});
  if (hasBody() === hadBody) return;
  // A circle's reach would be a huge clearance, and a clearance a circle inside the machine.
  const old = Object.fromEntries(["radius_m", "buffer_m", "applies_to"].map((name) => [name, fields[name].value]));
  const { radius_m, buffer_m, applies_to } = zones.set(hadBody, old).get(hasBody()) ?? (hasBody() ? defaults.body_zone : defaults.zones[""].Point);
  // Whoever was warned before still is.
  const warned = zones.has(hasBody()) || hasBody() ? applies_to : old.applies_to;
  fill({ radius_m, buffer_m, applies_to: warned });
  const zone = hasBody() ? `its body with ${radius_m} m of clearance, not a circle of ${old.radius_m} m` : `a circle of ${radius_m} m`;
  Object.assign($("zone-changed"), { hidden: false, textContent: `Its zone will be ${zone}, and will warn ${WARNED[warned]}.` });
  showBody();
};
