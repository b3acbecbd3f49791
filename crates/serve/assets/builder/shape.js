// What a row stands for, and the options that are seldom needed.

import { param, params, step, type } from "../lib/address.js";
import { html } from "../lib/view.js";
import { siteName } from "../lib/words.js";
import { Check, Chips, Input, Select } from "../parts/controls.js";
import { Failure } from "../parts/feedback.js";
import { siteOptions } from "../parts/header.js";
import { idsOf } from "./conditions.js";
import { exploded, leaderOf, unexploded } from "./explode.js";
import { PropertyPicker } from "./properties.js";
import { headerOf, parseColumns, spellColumns } from "./syntax.js";

/** Each long table, what its rows are, and what narrows it. */
const LONG = [
  ["claims", "Each best value of any property", "property"], ["statements", "Each statement, with its qualifiers", "property"],
  ["terms", "Each label, description and alias", "languages"], ["sitelinks", "Each article", "site"],
  ["titles", "Each title that leads to an entity", "site"], ["redirects", "Each merged id"],
];

const RANKS = [["", "The best, and any for the kind of thing"], ["best", "Only the best"], ["all", "All but deprecated ones"]];

function Narrowing({ usual, mistake }) {
  const [by, properties] = [LONG.find(([kind]) => kind === param("long"))?.[2], idsOf(params("property"))];
  return html`
    ${(by === "property" || properties.length > 0) && html`
      <${Chips} ids=${properties} onChange=${(property) => step({ property })} />
      <${PropertyPicker} label="Only this property" offered=${usual} onPick=${({ id }) => step({ property: [...new Set([...properties, id])] })} />
      <${Failure} error=${mistake("property")} />`}
    ${(by === "site" || param("site")) && html`
      <${Select} label="Only on this wiki" value=${params("site").join()} options=${[["", "Any"], ...siteOptions()]} error=${mistake("site")}
        inWords=${(sites) => sites.split(",").map(siteName).join(", ")} onChange=${(site) => step({ site })} />`}
    ${by === "languages" && html`
      <${Input} label="Only in these languages" hint="Codes such as de,en,mul" value=${param("languages")} error=${mistake("languages")}
        onInput=${(languages) => type({ languages })} />`}`;
}

export function Shape({ text, usual, mistake }) {
  const [long, explode, key] = [param("long"), param("explode"), param("key")];
  // A long table has no columns and no key, so they wait in the address for the way back.
  const [columns, wideKey] = [parseColumns((long && param("was-columns")) || text), key || param("was-key")];
  const lists = columns.filter(({ path }) => !path || (path.steps ? !path.isCounted : path.field === "aliases")).map(headerOf);
  const shapes = [
    ["", "Each entity"], ...[...new Set([...lists, explode])].filter(Boolean).map((header) => [`explode ${header}`, `Each value of ${header}`]),
    ...LONG.map(([kind, words]) => [`long ${kind}`, words]),
  ];
  function choose(shape) {
    const [, way, name] = shape.match(/^(\w*) ?(.*)/s);
    const none = { long: "", explode: "", site: "", property: "", languages: "", "was-columns": "", "was-key": "", "was-endings": "" };
    const plain = unexploded(columns, leaderOf(columns));
    if (way === "long") step({ ...none, long: name, columns: "", key: "", "was-columns": spellColumns(plain), "was-key": wideKey });
    else step({ ...none, key: wideKey, ...(way ? exploded(plain, name) : { columns: [spellColumns(plain)] }) });
  }
  const keys = [["", "The entity's id"], ...siteOptions().map(([site]) => [site, `The article on ${siteName(site)}`])];
  return html`
    <${Select} name="shape" label="One row for" value=${long ? `long ${long}` : explode && `explode ${explode}`} options=${shapes}
      hint=${explode && `An entity without a value of ${explode} gets no row`} error=${mistake("explode") ?? mistake("long")} onChange=${choose} />
    <${Narrowing} usual=${usual} mistake=${mistake} />
    ${(!long || key) && html`
      <${Select} name="key" label="Key" hint=${key && "An entity without that article gets no row"} value=${key} options=${keys}
        inWords=${(key) => (siteName(key) === key ? key : `The article on ${siteName(key)}`)} error=${mistake("key")} onChange=${(key) => step({ key })} />`}
    <${Select} name="ranks" label="Statements that count" value=${param("ranks")} options=${RANKS} error=${mistake("ranks")} onChange=${(ranks) => step({ ranks })} />
    <${Input} name="limit" label="At most so many entities" inputmode="numeric" placeholder="All" value=${param("limit")} error=${mistake("limit")}
      onInput=${(limit) => type({ limit })} />
    <${Input} name="ids" label="Only these ids" placeholder="Any" value=${params("ids").join()} error=${mistake("ids")} onInput=${(ids) => type({ ids })} />
    <${Check} checked=${param("verbatim") === "true"} onChange=${(isTicked) => step({ verbatim: isTicked && "true" })}>
      In CSV, keep text that a spreadsheet would run as a formula
    <//>`;
}
