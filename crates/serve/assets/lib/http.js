// Requests, and their failures in words.

import { queryOf } from "./address.js";

const MOST_WAITED_MILLISECONDS = 30_000;

export const url = (path, values = {}) => `v1/${path}?${queryOf(values)}`;

export const pause = (milliseconds, signal) =>
  new Promise((resolve) => setTimeout(resolve, milliseconds)).then(() => signal.throwIfAborted());

/** A browser's own words for a failed request say nothing. */
export const inWords = (promise, message) =>
  promise.catch((error) => Promise.reject(error.name === "AbortError" ? error : new Error(message)));

export const BROKEN = "The connection broke before the answer was complete.";

async function refusal(response) {
  const { status, statusText } = response;
  const body = await response.json().catch(() => ({}));
  return Object.assign(new Error(body.error ?? `The server answered ${status} ${statusText}.`), { status, place: body.place });
}

/** Waits while the server is busy: for a while, or for as long as it takes if there is an `onWait` to say so. */
export async function request(address, { signal, body, onWait }) {
  for (let [wait, waited] = [50, 0]; ; waited += wait, wait = Math.min(2 * wait, 1000)) {
    const sent = fetch(address, { signal, body, method: body ? "POST" : "GET" });
    const response = await inWords(sent, "The server cannot be reached. It may have been stopped, or the network is down.");
    if (response.ok) return response;
    const error = await refusal(response);
    if (!response.headers.has("retry-after") || (!onWait && waited > MOST_WAITED_MILLISECONDS)) throw error;
    onWait?.();
    await pause(wait, signal);
  }
}

export const requestJson = async (address, options) => inWords((await request(address, options)).json(), BROKEN);
