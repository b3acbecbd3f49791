// The first rows at once, and then the size, the notes and the columns of the whole table.

import { address } from "../lib/address.js";
import { pause, url } from "../lib/http.js";
import { getJson, useLoad } from "../lib/load.js";
import { html, useState } from "../lib/view.js";
import { counted, number } from "../lib/words.js";
import { Notes } from "../parts/feedback.js";
import { Grid } from "../parts/grid.js";
import { Plot } from "./plot.js";

const TYPING_MILLISECONDS = 60;

/** Counting takes one of the server's few slots for tables, which is not worth it between two keys. */
const COUNTING_MILLISECONDS = 200;

async function loadPreview(options, read, signal, show) {
  // The server gives up on first rows that are slow to find, and those come with the count.
  const first = await getJson("preview", options, signal).catch((error) => (error.status === 503 ? null : Promise.reject(error)));
  if (first?.is_complete) return first;
  if (first && read === "some") show(first);
  if (address.value.isTyped) await pause(COUNTING_MILLISECONDS, signal);
  return getJson("preview", { ...options, read }, signal);
}

export function usePreview(options) {
  const [readWhole, setReadWhole] = useState();
  const table = url("preview", options);
  const read = readWhole === table ? "all" : "some";
  const load = useLoad(`${table} ${read}`, (signal, show) => loadPreview(options, read, signal, show), address.value.isTyped ? TYPING_MILLISECONDS : 0);
  return { ...load, readAll: () => setReadWhole(table) };
}

export function sizeOf({ data, error, isLoading }) {
  if (error) return "No table";
  if (isLoading) return "Counting the rows…";
  return data.total === null ? `The rows of ${counted(data.entities, "entity", "entities")}` : counted(data.total, "row");
}

export function Preview({ load: { data, isLoading, isStale, readAll } }) {
  if (!data) return null;
  const { columns, rows, notes, points, read, total, is_complete } = data;
  const isSettled = !isLoading && !isStale;
  return html`
    <${Notes} notes=${!isStale && notes} />
    ${isSettled && !is_complete && html`
      <p class="quiet">
        The notes and the plot go by the first ${number(read)} entities. <button type="button" class="plain" onClick=${readAll}>Read them all</button>
      </p>`}
    <${Grid} label="Preview" columns=${columns} rows=${rows} isStale=${isStale} emptyWords=${isSettled && (is_complete ? "always empty" : "empty so far")} />
    ${isSettled && total !== rows.length && html`<p class="quiet">These are the first ${counted(rows.length, "row")}.</p>`}
    ${points?.count > 0 && html`<${Plot} points=${points} isStale=${!isSettled} />`}`;
}
