// Every word that the page shows or speaks comes from a catalogue in texts/.
const LANGUAGES = ["en", "es"];
let catalogue = {};
export let language = localStorage.language ?? LANGUAGES.find((code) => navigator.language.startsWith(code)) ?? "en";

export function text(key, values = {}) {
  return (catalogue[key] ?? key).replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

export async function loadTexts() {
  catalogue = await (await fetch(`/static/worker/texts/${language}.json`)).json();
  document.documentElement.lang = language;
  for (const element of document.querySelectorAll("[data-text]")) element.textContent = text(element.dataset.text);
}

export function nextLanguage() {
  language = localStorage.language = LANGUAGES[(LANGUAGES.indexOf(language) + 1) % LANGUAGES.length];
  return loadTexts();
}
