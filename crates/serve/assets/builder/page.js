// The table builder: its controls, the preview, the download, and the same table as text.

import { address, adjust, param, params } from "../lib/address.js";
import { idsIn } from "../lib/captions.js";
import { url } from "../lib/http.js";
import { useCaptions } from "../lib/load.js";
import { holds, server } from "../lib/server.js";
import { html, useTitle } from "../lib/view.js";
import { BareSelect } from "../parts/controls.js";
import { Downloads, download } from "../parts/downloads.js";
import { Failure } from "../parts/feedback.js";
import { Columns, columnsText } from "./columns.js";
import { Selection } from "./conditions.js";
import { NeedsStore, Step, useMistake } from "./frame.js";
import { Preview, sizeOf, usePreview } from "./preview.js";
import { useUsual } from "./properties.js";
import { command, tableOptions, unknownOptions } from "./request.js";
import { Shape } from "./shape.js";
import { TextForm } from "./text.js";

const FORMATS = { csv: "CSV", tsv: "TSV", jsonl: "JSON lines", geojson: "GeoJSON", parquet: "Parquet" };

function jumpTo(selector) {
  const section = document.querySelector(selector);
  (section.querySelector("input") ?? section).focus({ preventScroll: true });
  section.scrollIntoView();
}

function TableBuilder() {
  const columns = columnsText(holds("terms") ? "id,label,description" : "id");
  const [options, format] = [tableOptions(columns), param("format") || "csv"];
  const preview = usePreview(options);
  const [usualLoad, usual] = useUsual(params("class"), { isTyped: address.value.isTyped });
  const captions = useCaptions(idsIn([options.class, params("where"), options.property, columns].join()));
  const [mistake, otherError] = useMistake(preview, options);
  const unknown = unknownOptions();
  const save = () => download("table", `table.${format}`, url("table", { ...options, format, verbatim: param("verbatim") }));
  return html`
    <div class="top">
      <h1>Table builder</h1>
      <button type="button" class="plain" onClick=${() => jumpTo("#text")}>Write it as text</button>
      <button type="button" class="plain narrow" onClick=${() => jumpTo("#preview")}>${sizeOf(preview)}</button>
    </div>
    ${unknown.length > 0 && html`<p class="notice">The builder has no option called ${unknown.join(" or ")}, which the address gives.</p>`}
    <${Failure} error=${!preview.error && captions.error} retry=${captions.retry} />
    <div class="workbench builder">
      <div class="steps">
        <${Step} name="rows" title="Which entities"><${Selection} usual=${usual} mistake=${mistake} /><//>
        ${!param("long") && html`
          <${Step} name="shown" title="Which columns"><${Columns} text=${columns} usual=${usual} usualLoad=${usualLoad} error=${mistake("columns")} /><//>`}
        <${Step} name="shape" title="What shape"><${Shape} text=${columns} usual=${usual} mistake=${mistake} /><//>
      </div>
      <section id="preview" class="outcome" data-anchor="preview" tabindex="-1" aria-busy=${preview.isLoading}>
        <div class="title">
          <h2 id="size" aria-live="polite">${sizeOf(preview)}</h2>
          <div class="actions">
            <${BareSelect} name="format" aria-label="Format" value=${format} onChange=${(format) => adjust({ format })}
              options=${server.info.formats.map((name) => [name, FORMATS[name] ?? name])} />
            <button type="button" id="download" class="main" onClick=${save}>Download</button>
          </div>
        </div>
        <${Downloads} origin="table" />
        <${Failure} error=${otherError} retry=${preview.retry} />
        ${preview.error && !otherError && html`<p class="quiet" role="status">One of the fields has a mistake, which is marked there.</p>`}
        <${Preview} load=${preview} />
      </section>
      <${TextForm} columns=${columns} command=${command(options, format)} mistake=${mistake} />
    </div>`;
}

export function Builder() {
  useTitle("Table builder");
  return server.info.store ? html`<${TableBuilder} />` : html`<${NeedsStore} what="Table builder" />`;
}
