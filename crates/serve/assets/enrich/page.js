// Adds columns to the user's own table.

import { Columns, columnsText } from "../builder/columns.js";
import { Selection } from "../builder/conditions.js";
import { NeedsStore, Step, useMistake } from "../builder/frame.js";
import { useUsual } from "../builder/properties.js";
import { appliedConditions } from "../builder/request.js";
import { address, adjust, param, params } from "../lib/address.js";
import { idsIn } from "../lib/captions.js";
import { url } from "../lib/http.js";
import { getJson, useCaptions, useLoad } from "../lib/load.js";
import { holds, langOption, server } from "../lib/server.js";
import { html, useObserved, useTitle } from "../lib/view.js";
import { counted, number } from "../lib/words.js";
import { Downloads, download } from "../parts/downloads.js";
import { Failure, Notes, Progress } from "../parts/feedback.js";
import { Grid } from "../parts/grid.js";
import { FileDrop, aboutFile, chosenFile } from "./file.js";
import { Keys, guessKeys, keyOptions } from "./keys.js";
import { Settle, choices } from "./settle.js";

const TYPING_MILLISECONDS = 300;

const MATCHES = [["exact", "matched"], ["redirect", "by a redirect"], ["chosen", "settled by hand"], ["ambiguous", "ambiguous"], ["none", "without a match"]];

function enrichOptions(columns) {
  const options = { ...keyOptions(), columns, class: params("class"), where: appliedConditions(), lang: langOption(), choose: param("choose") };
  return Object.fromEntries(Object.entries(options).map(([name, value]) => [name, [value ?? []].flat().map((text) => text.trim())]));
}

function Outcome({ file, options, load, error }) {
  const { header, first, counts, notes } = load.data ?? {};
  const format = /\.(tsv|tab)$/i.test(file.name) ? "tsv" : "csv";
  const save = () => download(file.mark, `${file.name.replace(/\.\w+$/, "")}-enriched.${format}`, url("enrich", { ...options, format }), file.content);
  const matches = counts ? MATCHES.filter(([kind]) => counts[kind]) : [];
  return html`
    <section id="preview" data-anchor="preview" aria-busy=${load.isLoading}>
      <div class="title">
        <h2 id="size" aria-live="polite">
          ${counts && !load.error ? counted(matches.reduce((total, [kind]) => total + counts[kind], 0), "row") : "Your table"}
          ${!load.error && html` <small>${matches.map(([kind, words]) => `${number(counts[kind])} ${words}`).join(", ")}</small>`}
        </h2>
        <button type="button" id="download" class="main" onClick=${save}>Download</button>
      </div>
      <${Downloads} origin=${file.mark} explain=${(error) => aboutFile(error, file)} />
      <${Progress} load=${{ ...load, error: aboutFile(error, file) }}>Matching…<//>
      <${Notes} notes=${!load.isStale && notes} />
      ${first && html`
        <${Grid} label="Preview" isStale=${load.isStale} columns=${[...header.map((name) => ({ name, type: "own" })), ...first.added.columns]}
          rows=${first.cells.map((cells, row) => [...header.map((_, column) => [cells[column] ?? ""]), ...first.added.rows[row]])} />`}
    </section>
    ${first && !load.error && html`<${Settle} review=${load.data} />`}`;
}

function Workbench({ file }) {
  const columns = columnsText(holds("terms") ? "label,description" : "id");
  const options = enrichOptions(columns);
  const asked = { ...options, from: params("from").at(-1) };
  const load = useLoad(`${url("", asked)} ${param("keys")}`, async (signal) => {
    const review = await getJson("enrich/review", asked, signal, file.content);
    if (param("keys")) return review;
    adjust(guessKeys(review));
    return { header: review.header };
  }, address.value.isTyped ? TYPING_MILLISECONDS : 0);
  const matched = load.data?.first?.added.rows.filter(([, [match]]) => match !== "chosen").flatMap(([ids]) => ids);
  const [usualLoad, usual] = useUsual(params("class"), { examples: matched });
  const captions = useCaptions(idsIn([options.class, params("where"), options.property, options.evidence, columns, ...choices().values()].join()));
  const [mistake, error] = useMistake(load, options);
  return html`
    <${Failure} error=${!load.error && captions.error} retry=${captions.retry} />
    <div class="workbench">
      <div class="steps">
        <${Step} name="keys" title="What to look up"><${Keys} header=${load.data?.header} usual=${usual} mistake=${mistake} /><//>
        <${Step} name="rows" title="What may match"><${Selection} usual=${usual} mistake=${mistake} /><//>
        <${Step} name="shown" title="What to add"><${Columns} text=${columns} usual=${usual} usualLoad=${usualLoad} error=${mistake("columns")} /><//>
      </div>
      <div class="outcome"><${Outcome} file=${file} options=${options} load=${load} error=${error} /></div>
    </div>`;
}

export function Enrich() {
  const chosen = useObserved(chosenFile);
  // Back may lead to an address that is about another file.
  const file = chosen?.mark === param("file") ? chosen : null;
  useTitle("Enrich a table");
  if (!server.info.store) return html`<${NeedsStore} what="Enrich a table" />`;
  return html`
    <h1>Enrich a table</h1>
    <p class="quiet">One of your columns has names, titles or ids. Your rows come back unchanged, with more columns beside them.</p>
    <${FileDrop} file=${file} />
    ${file && html`<${Workbench} key=${file.mark} file=${file} />`}`;
}
