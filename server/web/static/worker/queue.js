// Fixes that the server has not acknowledged. They outlast a reload, and go out newest first.
const AT_ONCE = 200;

const database = await new Promise((resolve, reject) => {
  const opening = indexedDB.open("banksman");
  opening.onupgradeneeded = () => opening.result.createObjectStore("fixes", { keyPath: "t" });
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

const store = () => database.transaction("fixes", "readwrite").objectStore("fixes");
let waiting = await new Promise((resolve) => (store().getAll().onsuccess = (event) => resolve(event.target.result)));

export function add(fix) {
  waiting.push(fix);
  store().put(fix);
}

export const newest = () => waiting.slice(-AT_ONCE);

export function remove(fixes) {
  const sent = new Set(fixes);
  const saved = store();
  waiting = waiting.filter((fix) => !sent.has(fix));
  for (const fix of fixes) saved.delete(fix.t);
}

export const clear = () => remove(waiting);
