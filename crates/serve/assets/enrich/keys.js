// Which of the user's columns has the keys, what they are, and which other columns tell namesakes apart.

import { idsOf } from "../builder/conditions.js";
import { PropertyPicker } from "../builder/properties.js";
import { parsePath } from "../builder/syntax.js";
import { pathInWords } from "../builder/vocabulary.js";
import { param, params, step, type } from "../lib/address.js";
import { ENTITY_ID } from "../lib/captions.js";
import { holds, shownSite } from "../lib/server.js";
import { html, useState } from "../lib/view.js";
import { siteName } from "../lib/words.js";
import { Chips, Input, Remove, Select } from "../parts/controls.js";
import { Failure } from "../parts/feedback.js";
import { siteOptions } from "../parts/header.js";
import { Text } from "../parts/text.js";

const KINDS = [["names", "Names"], ["titles", "Titles of articles"], ["ids", "Entity ids or addresses of articles"], ["values", "Identifiers, such as ISBNs"]];
const KEY_HEADER = /^(qid|wikidata.*|item|entity|url|name|title|label)$/i;

/** A column without a name of its own goes by its number. */
function columnName(header, column) {
  const name = header[column];
  return name.trim() && !name.includes("=") && header.indexOf(name) === header.lastIndexOf(name) ? name : String(column + 1);
}

const columnOptions = (header) => header.map((name, column) => [columnName(header, column), name.trim() || `Column ${column + 1}`]);

/** The column that looks most like keys, and their kind. */
export function guessKeys({ header, first: { cells } }) {
  const most = (column, test) => cells.filter((row) => test(row[column]?.trim() ?? "")).length > cells.length / 2;
  const holdsIds = (column) => most(column, (cell) => ENTITY_ID.test(cell) || /\.org\/(wiki|entity)\//.test(cell));
  const signs = [holdsIds, (column) => KEY_HEADER.test(header[column].trim()), (column) => most(column, (cell) => /\p{L}{2}/u.test(cell))];
  const column = signs.map((sign) => [...header.keys()].find(sign)).find((found) => found !== undefined) ?? 0;
  return { by: columnName(header, column), keys: holdsIds(column) || !holds("terms") ? "ids" : "names" };
}

const site = () => param("site") || (shownSite(param("wiki")) ?? "");

/** As parameters of the server. */
export function keyOptions() {
  const ofKind = { names: { name: "true", evidence: params("evidence") }, titles: { site: site() }, values: { property: param("property") } };
  return { by: param("by") || "1", ...ofKind[param("keys")] };
}

function Evidence({ header, usual }) {
  const [column, setColumn] = useState("");
  const [given, others] = [params("evidence"), columnOptions(header).filter(([name]) => name !== param("by"))];
  function add({ id }) {
    setColumn("");
    step({ evidence: [...given, `${column}=${id}`], from: "" });
  }
  const piece = (text, index) => {
    const [, name, path] = text.match(/^([^=]*)=?(.*)/s);
    return html`
      <li class="line">
        <span class="opener"><${Text}>${name}<//> is its <${Text}>${parsePath(path) ? pathInWords(parsePath(path)) : path}<//></span>
        <${Remove} what="the comparison of ${name}" onClick=${() => step({ evidence: given.toSpliced(index, 1), from: "" })} />
      </li>`;
  };
  return html`
    ${others.length > 0 && html`
      <${Select} name="evidence" label="Tell namesakes apart by" value=${column} options=${[["", "Another of your columns…"], ...others]} onChange=${setColumn} />`}
    ${column && html`<${PropertyPicker} id="evidence" label="Which property is ${column}?" offered=${usual} onPick=${add} />`}
    <ul class="pieces">${given.map(piece)}</ul>`;
}

export function Keys({ header, usual, mistake }) {
  // Choices were made for the keys as they were.
  const change = (values) => step({ ...values, choose: "", from: "" });
  return html`
    ${header
      ? html`<${Select} name="by" label="Column with the keys" value=${param("by")} options=${columnOptions(header)} onChange=${(by) => change({ by })} />`
      : html`<${Input} name="by" label="Name of the column with the keys" value=${param("by")} onInput=${(by) => type({ by, keys: param("keys") || "names" })} />`}
    <${Select} name="keys" label="The keys are" value=${param("keys") || "names"} options=${KINDS} onChange=${(keys) => change({ keys })} />
    ${param("keys") === "names" && html`<${Evidence} header=${header ?? []} usual=${usual} />`}
    ${param("keys") === "titles" && html`<${Select} name="site" label="On this wiki" value=${site()} options=${siteOptions()} inWords=${siteName} onChange=${(site) => change({ site })} />`}
    ${param("keys") === "values" && html`
      <${Chips} ids=${idsOf(params("property"))} onChange=${() => change({ property: "" })} />
      <${PropertyPicker} label="Which identifier" offered=${usual.filter(({ datatype }) => datatype === "ExternalId")} onPick=${({ id }) => change({ property: id })} />
      <${Failure} error=${mistake("property")} />`}`;
}
