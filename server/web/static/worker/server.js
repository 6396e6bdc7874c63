// Calls to the API, as this phone's device.
const TIMEOUT_MS = 2500;
// Of the last request that was answered. It lets the server tell a slow clock from a slow network.
export let roundTripS = null;

export class Refusal extends Error {
  constructor(status) {
    super(`HTTP ${status}`);
    this.status = status;
  }
}

export async function call(method, path, body) {
  const sentAt = performance.now();
  const response = await fetch(`/api/v1/${path}`, {
    method,
    body: JSON.stringify(body),
    headers: { Authorization: `Bearer ${localStorage.token}`, "Content-Type": "application/json", "X-Banksman-Page": "1" },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  roundTripS = (performance.now() - sentAt) / 1000;
  if (!response.ok) throw new Refusal(response.status);
  return response.status === 204 ? null : response.json();
}
