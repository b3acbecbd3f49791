// The user's file. It stays in the browser's memory, and is sent with each request.

import { adjust, param } from "../lib/address.js";
import { inWords } from "../lib/http.js";
import { server } from "../lib/server.js";
import { Observed, html, useListener, useState } from "../lib/view.js";
import { number } from "../lib/words.js";
import { Failure } from "../parts/feedback.js";

/** `{name, content, mark}`. The mark tells it from other files, and from other versions of it. */
export const chosenFile = new Observed(null);

/** FNV-1a. The browser's own digests need HTTPS. */
const digest = (bytes) => (bytes.reduce((hash, byte) => Math.imul(hash ^ byte, 16777619), 2166136261) >>> 0).toString(36);

async function take(file) {
  const most = server.info.limits.body_bytes;
  if (file.size > most) throw new Error(`${file.name} is larger than the ${number(most)} bytes that this server takes. Use the command wikimill enrich.`);
  if (/\.xlsx?$/i.test(file.name)) throw new Error(`${file.name} is a workbook. Save it as CSV, or use the command wikimill enrich.`);
  const content = new Uint8Array(await inWords(file.arrayBuffer(), `${file.name} cannot be read.`));
  const mark = `${digest(content)}:${file.name}`;
  // Choices go by line, so they are lost on any other content.
  if (mark !== param("file")) adjust({ file: mark, by: "", keys: "", evidence: "", choose: "", from: "" });
  chosenFile.set({ name: file.name, content, mark });
}

/** The server knows the file only as the body of a request, and its advice is also for the command, which reads workbooks. */
export function aboutFile(error, { name }) {
  if (!error || error.place) return error;
  const message = error.message.replace(", or as .xlsx", "").replace(/\bthe body(?::(\d+))?/, (_, line) => `the file ${name}${line ? `, line ${line}` : ""}`);
  return { ...error, message };
}

export function FileDrop({ file }) {
  const [error, setError] = useState();
  const receive = (file) => file && take(file).then(() => setError(), setError);
  useListener(window, "dragover", (event) => event.preventDefault());
  useListener(window, "drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    receive(event.dataTransfer.files[0]);
  });
  const onChange = ({ target }) => {
    receive(target.files[0]);
    target.value = "";
  };
  const missing = !file && param("file").replace(/^\w*:/, "");
  return html`
    <label class="drop">
      <input type="file" accept=".csv,.tsv,.tab,.txt,text/csv" onChange=${onChange} />
      ${file ? html`<b><bdi>${file.name}</bdi></b><small>Drop or choose another file</small>` : html`<b>Drop a CSV or TSV file here</b><small>or choose one</small>`}
    </label>
    ${missing && html`<p class="notice">A page cannot keep a file. Drop <bdi>${missing}</bdi> again, and all your choices apply to it.</p>`}
    <${Failure} error=${error} />`;
}
