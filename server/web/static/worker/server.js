// Calls to the API, as this phone's device.
const TIMEOUT_MS = 2500;

export class Refusal extends Error {
  constructor(status) {
    super(`HTTP ${status}`);
    this.status = status;
  }
}

export async function call(method, path, body) {
  const response = await fetch(`/api/v1/${path}`, {
    method,
    body: JSON.stringify(body),
    headers: { Authorization: `Bearer ${localStorage.token}`, "Content-Type": "application/json", "X-Banksman-Page": "1" },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (!response.ok) throw new Refusal(response.status);
  return response.status === 204 ? null : response.json();
}
