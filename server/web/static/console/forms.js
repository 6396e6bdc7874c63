// A form with data-api="METHOD /path" is sent to the API. Its data-then says what happens next.
import { api, element, pause, send, sitePath } from "./api.js";

const SHOWN_ONCE = { secret: "Added. Its signing secret, shown only now: ", token: "Its token, shown only now: " };

function bodyOf(form) {
  const body = {};
  for (const list of form.querySelectorAll("[data-list]")) body[list.dataset.list] = [];
  for (const input of form.querySelectorAll("[name]:enabled")) {
    if (input.type === "file") return input.files[0];
    if (input.closest("[data-list]")) input.checked && body[input.name].push(input.value);
    else if (input.type === "checkbox") body[input.name] = input.checked;
    else if (input.value || "mayBeEmpty" in input.dataset) body[input.name] = input.value;
  }
  return body;
}

function tell(form, message, isError = false) {
  form.querySelector(".outcome")?.remove();
  form.append(element("p", { className: isError ? "outcome error" : "outcome", role: "alert" }, message));
}

function showCards(cards) {
  const shelf = document.getElementById("cards");
  for (const card of cards) {
    [...shelf.children].find((each) => each.dataset.title === card.title + card.instructions)?.remove();
    const until = card.expires_at ? `Good until ${new Date(card.expires_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}` : "";
    const made = element("figure", { className: "card" },
      element("h2", {}, card.title),
      element("img", { src: card.qr, alt: `QR code for ${card.title}` }),
      element("p", {}, card.instructions),
      element("small", {}, until),
      element("input", { className: "no-print", readOnly: true, value: card.link, ariaLabel: "The same, as a link" }));
    made.dataset.title = card.title + card.instructions;
    shelf.append(made);
  }
  shelf.lastElementChild?.scrollIntoView({ block: "nearest" });
}

async function follow(form, response) {
  const [then, key] = (form.dataset.then || "reload").split(":");
  if (then === "download") {
    const name = response.headers.get("Content-Disposition").split("=")[1];
    return element("a", { href: URL.createObjectURL(await response.blob()), download: name }).click();
  }
  const reply = response.status === 204 ? {} : await response.json();
  if (then.startsWith("/")) location.assign(then.replace("{id}", reply.id));
  else if (then === "cards") showCards(reply.items ?? [reply]);
  else if (then === "saved") tell(form, "Done.");
  else if (then === "remove") form.remove();
  else if (then === "show" && reply[key]) tell(form, (SHOWN_ONCE[key] ?? "") + reply[key]);
  else {
    if (then === "imported") sessionStorage.news = [`Added ${reply.created}.`, ...reply.skipped.map((each) => `Skipped ${each}.`)].join(" ");
    else if (form.dataset.api.startsWith("PATCH")) sessionStorage.news = "Saved.";
    if (reply.not_applied) sessionStorage.caution = `${reply.not_applied.join(". ")}. Alarms take no account of ${reply.not_applied.length > 1 ? "these" : "it"}.`;
    location.reload();
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  form.ariaBusy = "true";
  try {
    await follow(form, await send(...form.dataset.api.split(" "), bodyOf(form)));
  } catch (error) {
    tell(form, error.status ? error.message : "The server did not answer, so this may not have been saved.", true);
    form.elements[error.field]?.focus();
  } finally {
    form.ariaBusy = null;
  }
});

document.addEventListener("click", ({ target }) => {
  if (target.dataset.without) Object.assign(document.getElementById(target.dataset.without), { hidden: target.checked, disabled: target.checked });
  if ("print" in target.dataset) print();
  if ("locate" in target.dataset) {
    const fill = ({ coords }) => ([target.form.lat.value, target.form.lon.value] = [coords.latitude, coords.longitude].map((each) => each.toFixed(6)));
    navigator.geolocation.getCurrentPosition(fill, (error) => tell(target.form, `No location: ${error.message}`, true));
  }
});

// Only a machine is asked for its type.
for (const part of document.querySelectorAll("[data-for-kind]")) {
  const kind = part.control.form.elements.kind;
  const show = () => (part.hidden = part.control.disabled = kind.value !== part.dataset.forKind);
  kind.addEventListener("change", show);
  addEventListener("pageshow", show);
  show();
}

// Maps copy a place as "52.1, 5.2".
document.addEventListener("paste", (event) => {
  const pair = event.clipboardData.getData("text").match(/^\s*(-?\d+\.\d+)[,\s]+(-?\d+\.\d+)\s*$/);
  if (event.target.name !== "lat" || !pair) return;
  event.preventDefault();
  [, event.target.value, event.target.form.lon.value] = pair;
});

const zone = document.querySelector("input[name=timezone]");
if (zone) zone.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;

for (const [key, className, role] of [["news", "banner good", "status"], ["caution", "banner", "alert"]]) {
  if (sessionStorage[key]) document.querySelector("main").before(element("p", { className, role }, sessionStorage[key]));
  sessionStorage.removeItem(key);
}

// A link's secret comes after its #, which browsers never send to a server.
const link = new URLSearchParams(location.hash.slice(1));
for (const input of document.querySelectorAll("[data-from-link]")) input.value = link.get(input.name) ?? "";
const signIn = document.querySelector("[data-takes-token]");
if (signIn && link.has("token")) {
  const headers = { Authorization: `Bearer ${link.get("token")}` };
  history.replaceState(null, "", location.pathname);
  send("POST", "/session/from-token", {}, { headers }).then(() => location.replace("/"), (error) => tell(signIn, error.message, true));
}

// An SOS must reach a supervisor who is reading a report.
const waiting = document.getElementById("waiting");
while (waiting) {
  const found = await api("GET", `${sitePath}/incidents?waiting=true&limit=20`).catch(() => null);
  const first = found?.items.find((each) => each.kind === "sos") ?? found?.items.find((each) => each.kind !== "lost_signal") ?? found?.items[0];
  waiting.hidden = !first;
  waiting.textContent = first ? `${first.summary}. Waiting for acknowledgement: go to Live.` : "";
  await pause(4000);
}
