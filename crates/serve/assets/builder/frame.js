// What the builder and the enriching of a file share: their steps, and the way of a mistake to its field.

import { html, useLayoutEffect } from "../lib/view.js";
import { isMistake } from "../parts/feedback.js";
import { fieldOf } from "./request.js";

export const NeedsStore = ({ what }) => html`<h1>${what}</h1><p>This needs a store. Start the server with <code>--store</code>.</p>`;

/** Gives the error for the one field that the load's refusal is about, and apart from that an error about none. */
export function useMistake({ error }, options) {
  const field = error && isMistake(error) ? fieldOf(error, options) : undefined;
  // On a phone, the words below the field that is being typed in may be just off the screen.
  useLayoutEffect(() => {
    if (field) document.activeElement?.closest(".field, li, fieldset")?.querySelector(".failure")?.scrollIntoView({ block: "nearest" });
  }, [error]);
  return [(name) => (name === field ? error : undefined), field ? undefined : error];
}

export const Step = ({ name, title, children }) => html`
  <fieldset id=${name} data-anchor=${name} tabindex="-1"><legend><h2>${title}</h2></legend>${children}</fieldset>`;
