// What is under way, what went wrong, and what is worth knowing.

import { html } from "../lib/view.js";
import { capitalised } from "../lib/words.js";

/** The server draws its own line of carets below the first, which would not survive wrapping. */
function Message({ error: { message, place } }) {
  const [first, ...rest] = message.split("\n");
  const below = place ? rest.slice(2) : rest;
  return html`
    <p>${capitalised(first)}</p>
    ${place && html`<code>${place[0]}<mark>${place[1] || " "}</mark>${place[2]}</code>`}
    ${below.map((line) => html`<p>${capitalised(line)}</p>`)}`;
}

/** Whether the same request would only be refused again. */
export const isMistake = (error) => [400, 404, 413, 422].includes(error.status);

export const Failure = ({ error, retry, id, isQuiet }) => error && html`
  <div class="failure" id=${id} role=${isQuiet ? undefined : "alert"}>
    <${Message} error=${error} />
    ${retry && !isMistake(error) && html`<button type="button" onClick=${retry}>Try again</button>`}
  </div>`;

/** The state of a `useLoad`. A short wait does not show. */
export const Progress = ({ load: { error, retry, isLoading, data }, children = "Loading…" }) =>
  error ? html`<${Failure} error=${error} retry=${retry} />`
    : isLoading && html`<p class=${data ? "late working" : "late quiet"} role="status">${children}</p>`;

export const Notes = ({ notes }) => notes?.length > 0 && html`
  <ul class="notes" aria-label="Notes">${notes.map((note) => html`<li>${note}</li>`)}</ul>`;
