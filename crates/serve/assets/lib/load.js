// Loading for a view: the latest request wins, and a failed one can be tried again.

import { isMissing, remember } from "./captions.js";
import { pause, requestJson, url } from "./http.js";
import { langOption, server } from "./server.js";
import { useLayoutEffect, useState } from "./view.js";

const IDS_AT_ONCE = 2000;

export async function getJson(path, values, signal, body) {
  const answer = await requestJson(url(path, values), { signal, body });
  remember(answer.captions);
  return answer;
}

export async function loadCaptions(ids, signal) {
  const missing = server.info.store ? [...new Set(ids)].filter(isMissing) : [];
  while (missing.length) {
    const asked = missing.splice(0, Math.min(IDS_AT_ONCE, server.info.limits.batch || 1));
    remember((await requestJson(url("captions", { ids: asked.join(), lang: langOption() }), { signal })).captions, asked);
  }
}

/**
 * Calls `load(signal, showSoFar)` whenever `key` changes, unless that is null.
 * The data of the key before stays until there is new data, so that nothing moves under the pointer.
 */
export function useLoad(key, load, delay = 0) {
  const [state, setState] = useState({});
  const [attempt, setAttempt] = useState(0);
  useLayoutEffect(() => {
    if (key === null) return;
    const controller = new AbortController();
    const { signal } = controller;
    const show = (outcome) => signal.aborted || setState((before) => ({ data: before.data, key, attempt, ...outcome }));
    const run = async () => {
      if (delay) await pause(delay, signal);
      return load(signal, (data) => show({ data, isPartial: true }));
    };
    run().then((data) => show({ data }), (error) => show({ error }));
    return () => controller.abort();
  }, [key, attempt]);
  if (key === null) return {};
  const isCurrent = state.key === key && state.attempt === attempt;
  return {
    data: state.data,
    error: isCurrent ? state.error : undefined,
    lastError: state.error,
    isStale: !isCurrent || Boolean(state.error),
    isLoading: !isCurrent || Boolean(state.isPartial),
    retry: () => setAttempt(attempt + 1),
  };
}

/** With `path` null, nothing is loaded. */
export const useJson = (path, values, delay) =>
  useLoad(path && url(path, values), (signal) => getJson(path, values, signal), delay);

export const useCaptions = (ids) => useLoad(`${server.chain} ${ids}`, (signal) => loadCaptions(ids, signal));
