// Files that are being prepared. Each is fetched before it is saved, so that a refusal or a break can be shown.

import { BROKEN, inWords, request } from "../lib/http.js";
import { Observed, html, useObserved } from "../lib/view.js";
import { number } from "../lib/words.js";
import { Remove } from "./controls.js";
import { Failure } from "./feedback.js";

/** By then the browser has taken the file over. */
const KEPT_MILLISECONDS = 60_000;

const downloads = new Observed([]);

const isUnderWay = ({ isSaved, error }) => !isSaved && !error;

function dismiss(item) {
  item.controller.abort();
  downloads.set(downloads.value.filter((other) => other !== item));
}

function save(name, blob) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MILLISECONDS);
}

/** It shows in the `Downloads` of the same `origin`. */
export async function download(origin, name, address, body) {
  const item = { origin, name, address, body, bytes: 0, controller: new AbortController() };
  const note = (news) => {
    Object.assign(item, news);
    downloads.set(downloads.value);
  };
  downloads.set([...downloads.value.filter((other) => !other.error || other.origin !== origin), item]);
  try {
    const response = await request(address, { signal: item.controller.signal, body, onWait: () => note({ isWaiting: true }) });
    const count = new TransformStream({
      transform(chunk, output) {
        note({ bytes: item.bytes + chunk.length });
        output.enqueue(chunk);
      },
    });
    // A browser keeps a large blob on disk.
    const blob = new Response(response.body.pipeThrough(count), { headers: response.headers }).blob();
    save(name, await inWords(blob, `${BROKEN} Nothing was saved. For a very large table, use the command.`));
    note({ isSaved: true, body: null });
  } catch (error) {
    note({ error });
  }
}

function stateOf({ isSaved, error, bytes, isWaiting }) {
  const size = bytes < 1e6 ? `${number(Math.ceil(bytes / 1e3))} kB` : `${number(Math.round(bytes / 1e5) / 10)} MB`;
  if (error) return "was not downloaded";
  if (isSaved) return `is saved, ${size}`;
  return `is being prepared${bytes ? `, ${size} so far` : isWaiting ? ", once the server is free" : ""}…`;
}

/** `explain` may put a failure in other words. */
export const Downloads = ({ origin, explain = (error) => error }) => html`
  <ul class="downloads" aria-label="Downloads" tabindex="-1">${useObserved(downloads).filter((item) => item.origin === origin).map((item) => html`
    <li key=${item.controller}>
      <span role=${isUnderWay(item) && item.bytes ? undefined : "status"}><b>${item.name}</b> ${stateOf(item)}</span>
      <${Remove} what="the download of ${item.name}" onClick=${() => dismiss(item)} />
      <${Failure} error=${explain(item.error)} retry=${() => download(origin, item.name, item.address, item.body)} />
    </li>`)}
  </ul>`;

addEventListener("beforeunload", (event) => {
  if (downloads.value.some(isUnderWay)) event.preventDefault();
});
