// What a row stands for, and the options that are seldom needed.

import { param, params, step, type } from "../lib/address.js";
import { holds } from "../lib/server.js";
import { html } from "../lib/view.js";
import { siteName } from "../lib/words.js";
import { Check, Chips, Input, Select } from "../parts/controls.js";
import { Failure } from "../parts/feedback.js";
import { siteOptions } from "../parts/header.js";
import { idsOf } from "./conditions.js";
import { PropertyPicker } from "./properties.js";
import { headerOf, parseColumns, spellColumns } from "./syntax.js";

/** Each long table, what its rows are, and what narrows it. */
const LONG = [
  ["claims", "Each best value of any property", "property"], ["statements", "Each statement, with its qualifiers", "property"],
  ["terms", "Each label, description and alias", "languages"], ["sitelinks", "Each article", "site"],
  ["titles", "Each title that leads to an entity", "site"], ["redirects", "Each merged id"],
];

const RANKS = [["", "The best, and any for the kind of thing"], ["best", "Only the best"], ["all", "All but deprecated ones"]];

/** A column that keeps one value would neither give several rows nor follow those of another. */
function exploded(columns, header) {
  const chosen = columns.find((column) => headerOf(column) === header);
  const follows = ({ path }) => path?.steps && !path.isCounted && path.steps[0].id === chosen.path?.steps?.[0].id;
  const ending = ({ path }) => (path.ending.startsWith(":at") ? path.ending.replace(/\).*/, ")") : holds("statements") ? ":all" : "");
  return columns.map((column) => (follows(column) ? { ...column, path: { ...column.path, ending: ending(column) } } : column));
}

function Narrowing({ usual, mistake }) {
  const [by, properties] = [LONG.find(([kind]) => kind === param("long"))?.[2], idsOf(params("property"))];
  return html`
    ${(by === "property" || properties.length > 0) && html`
      <${Chips} ids=${properties} onChange=${(property) => step({ property })} />
      <${PropertyPicker} label="Only this property" offered=${usual} onPick=${({ id }) => step({ property: [...new Set([...properties, id])] })} />
      <${Failure} error=${mistake("property")} />`}
    ${(by === "site" || param("site")) && html`
      <${Select} label="Only on this wiki" value=${params("site").join()} options=${[["", "Any"], ...siteOptions()]} error=${mistake("site")}
        onChange=${(site) => step({ site })} />`}
    ${by === "languages" && html`
      <${Input} label="Only in these languages" hint="Codes such as de,en,mul" value=${param("languages")} error=${mistake("languages")}
        onInput=${(languages) => type({ languages })} />`}`;
}

export function Shape({ text, usual, mistake }) {
  const [columns, long, explode, key] = [parseColumns(text), param("long"), param("explode"), param("key")];
  const lists = columns.filter(({ path }) => !path || (path.steps ? !path.isCounted : path.field === "aliases")).map(headerOf);
  const shapes = [
    ["", "Each entity"], ...[...new Set([...lists, explode])].filter(Boolean).map((header) => [`explode ${header}`, `Each value of ${header}`]),
    ...LONG.map(([kind, words]) => [`long ${kind}`, words]),
  ];
  function choose(shape) {
    const [, way, name] = shape.match(/^(\w*) ?(.*)/s);
    const none = { long: "", explode: "", site: "", property: "", languages: "" };
    if (way === "long") step({ ...none, long: name, columns: "", key: "" });
    else step(way ? { ...none, explode: name, columns: spellColumns(exploded(columns, name)) } : none);
  }
  const keys = [["", "The entity's id"], ...siteOptions().map(([site]) => [site, `The article on ${siteName(site)}`])];
  return html`
    <${Select} name="shape" label="One row for" value=${long ? `long ${long}` : explode && `explode ${explode}`} options=${shapes}
      error=${mistake("explode") ?? mistake("long")} onChange=${choose} />
    <${Narrowing} usual=${usual} mistake=${mistake} />
    ${(!long || key) && html`
      <${Select} name="key" label="Key" hint=${key && "An entity without that article gets no row"} value=${key} options=${keys}
        error=${mistake("key")} onChange=${(key) => step({ key })} />`}
    <${Select} name="ranks" label="Statements that count" value=${param("ranks")} options=${RANKS} error=${mistake("ranks")} onChange=${(ranks) => step({ ranks })} />
    <${Input} name="limit" label="At most so many entities" inputmode="numeric" placeholder="All" value=${param("limit")} error=${mistake("limit")}
      onInput=${(limit) => type({ limit })} />
    <${Input} name="ids" label="Only these ids" placeholder="Any" value=${params("ids").join()} error=${mistake("ids")} onInput=${(ids) => type({ ids })} />
    <${Check} checked=${param("verbatim") === "true"} onChange=${(isTicked) => step({ verbatim: isTicked && "true" })}>
      In CSV, keep text that a spreadsheet would run as a formula
    <//>`;
}
