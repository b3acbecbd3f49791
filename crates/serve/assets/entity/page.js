// One entity as a fact sheet.

import { link } from "../lib/address.js";
import { ENTITY_ID, captionOf, nameOf } from "../lib/captions.js";
import { useJson } from "../lib/load.js";
import { holds, langOption, server } from "../lib/server.js";
import { html, useTitle } from "../lib/view.js";
import { Progress } from "../parts/feedback.js";
import { EntityLink, Name, OutsideLink, Text, joined } from "../parts/text.js";
import { Usage } from "../usage/pages.js";
import { Articles } from "./articles.js";
import { Backlinks } from "./backlinks.js";
import { Facts } from "./facts.js";

const inLanguage = (byLanguage = {}) => server.chain.map((tag) => byLanguage[tag]).find(Boolean);

const linked = (ids) => joined(ids.map((id) => html`<${EntityLink} id=${id} />`));

/** A dump that describes an entity gives its revision, even if it has no statements. One that mentions it does not. */
function gapIn({ entity, id }) {
  const isDescribed = entity && (entity.revision || entity.forms?.length || [entity.claims, entity.sitelinks].some((part) => Object.keys(part ?? {}).length));
  if (isDescribed || (entity && !holds("claims"))) return null;
  if (captionOf(id).label) return "The store has only its name. The dump mentions this entity without describing it.";
  return `The store has no entity ${id}.`;
}

function Heading({ sheet: { id, entity, merged_ids }, asked }) {
  const description = inLanguage(entity?.descriptions ?? entity?.glosses);
  const aliases = [...new Set([inLanguage(entity?.aliases), entity?.aliases?.mul].flat())].filter(Boolean);
  const source = server.info.store && `${server.info.store.base.replace("http://www.wikidata.org", "https://www.wikidata.org")}entity/${id}`;
  const grammar = [entity?.language, entity?.lexical_category, ...(entity?.grammatical_features ?? [])].filter(Boolean);
  return html`
    <h1><${Name} id=${id} />${nameOf(id) !== id && html` <small><${OutsideLink} href=${source}>${id}<//></small>`}</h1>
    ${description && html`<p class="lead"><${Text}>${description}<//></p>`}
    ${aliases.length > 0 && html`<p class="quiet">Also called ${joined(aliases.map((alias) => html`<${Text}>${alias}<//>`), " · ")}</p>`}
    ${grammar.length > 0 && html`<p>${linked(grammar)}</p>`}
    ${id.includes("-") && html`<p><a href=${link(id.split("-")[0])}>The whole lexeme</a></p>`}
    ${entity?.datatype && html`<p class="quiet">A property of the type ${entity.datatype}</p>`}
    ${merged_ids.includes(asked) && html`<p class="notice">${asked} was merged into this entity.</p>`}`;
}

const Parts = ({ title, parts }) => parts?.length > 0 && html`
  <h2>${title}</h2>
  <ul>${parts.map(({ id, grammatical_features = [] }) => html`<li><${EntityLink} id=${id} /> <small>${linked(grammatical_features)}</small></li>`)}</ul>`;

function Sheet({ asked }) {
  const { store, wikis } = server.info;
  const load = useJson(store && `entities/${asked}/sheet`, { lang: langOption() });
  const sheet = store ? load.data : { id: asked, entity: null, merged_ids: [] };
  useTitle(nameOf(sheet?.id ?? asked));
  if (!sheet) return html`<${Progress} load=${load} />`;
  const { id, entity, today } = sheet;
  const gap = store && gapIn(sheet);
  return html`
    <${Progress} load=${load} />
    <article class="sheet">
      <div class="heading">
        <${Heading} sheet=${sheet} asked=${asked} />
        ${gap && html`<p class="notice">${gap}</p>`}
      </div>
      <div class="body">
        <${Parts} title="Senses" parts=${entity?.senses} />
        <${Parts} title="Forms" parts=${entity?.forms} />
        ${!gap && entity?.claims && html`<${Facts} claims=${entity.claims} today=${today} />`}
        ${holds("claims") && html`<${Backlinks} id=${id} />`}
      </div>
      <div class="side">
        ${!gap && entity?.sitelinks && html`<${Articles} sitelinks=${entity.sitelinks} />`}
        ${wikis && html`<${Usage} id=${id} />`}
      </div>
    </article>`;
}

export const EntityPage = ({ place }) => ENTITY_ID.test(place.toUpperCase())
  ? html`<${Sheet} asked=${place.toUpperCase()} />`
  : html`<h1>No such page</h1><p>The address names neither an entity nor a section. Press / to search.</p>`;
