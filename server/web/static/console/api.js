// Calls to the API as the signed-in user, and the making of elements whose text stays text.
export const sitePath = `/sites/${document.body.dataset.site}`;

export async function send(method, path, body, options = {}) {
  const isFile = body instanceof Blob;
  const response = await fetch(`/api/v1${path}`, {
    method,
    body: method === "GET" ? undefined : isFile ? body : JSON.stringify(body ?? {}),
    headers: {
      "Content-Type": isFile ? "application/octet-stream" : "application/json",
      "X-CSRF-Token": document.querySelector("meta[name=csrf-token]").content,
      ...options.headers,
    },
    signal: options.signal,
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: response.statusText }));
  throw Object.assign(new Error(problem.detail), { field: problem.field, status: response.status });
}

export async function api(method, path, body, options) {
  const response = await send(method, path, body, options);
  return response.status === 204 ? null : response.json();
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
const wording = JSON.parse(document.querySelector("meta[name=wording]")?.content ?? "{}");
export const reasonWords = (reason) => wording.reasons[reason] ?? words(reason);
export const muteWords = (reason) => wording.mutes[reason];
export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
