// The view library, and state that outlives a view. What goes into `html` only ever becomes text or an attribute.

import { useLayoutEffect, useReducer } from "../vendor/hooks.js";
import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

export { useId, useLayoutEffect, useMemo, useRef, useState } from "../vendor/hooks.js";
export { render } from "../vendor/preact.js";

/** Without htm's cache of constant parts, which would keep them from following the address and the language. */
export const html = htm.bind(function (...node) {
  this[0] = 3;
  return h(...node);
});

export class Observed extends EventTarget {
  constructor(value) {
    super();
    this.value = value;
  }

  set(value) {
    this.value = value;
    this.dispatchEvent(new Event("change"));
  }
}

export function useListener(target, type, listener) {
  useLayoutEffect(() => {
    target.addEventListener(type, listener);
    return () => target.removeEventListener(type, listener);
  });
}

/** Its value, and a new rendering whenever that changes. */
export function useObserved(observed) {
  const [, renderAgain] = useReducer((count) => count + 1, 0);
  useListener(observed, "change", renderAgain);
  return observed.value;
}

export function useTitle(title) {
  useLayoutEffect(() => {
    document.title = title ? `${title} · wikimill` : "wikimill";
  }, [title]);
}
