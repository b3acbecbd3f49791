// An entity's statements: the main facts, and folded away the other facts and the identifiers.

import { param, type } from "../lib/address.js";
import { captionOf, nameOf } from "../lib/captions.js";
import { html } from "../lib/view.js";
import { Fold, firstFew } from "../parts/controls.js";
import { EntityLink } from "../parts/text.js";
import { inReadingOrder } from "./standing.js";
import { Statement } from "./statement.js";

const MAIN_FACTS = 14;
const SHOWN_VALUES = 4;

/** What an infobox would start with: the kind of thing, and then people, places, works, bodies, taxa and events. */
const LEADING = `P31 P279 P1647
  P569 P19 P570 P20 P27 P106 P39 P26 P40 P69 P108 P800
  P17 P131 P36 P1082 P2046 P625 P2044 P6 P35 P37 P38 P30
  P50 P57 P175 P170 P577 P136 P161 P495 P407 P123 P1433
  P571 P576 P112 P159 P452 P169 P749 P178
  P225 P105 P171 P274 P585 P580 P582 P276 P710 P361 P527 P166 P856`.split(/\s+/);

/** Wikimedia's own housekeeping, and files that only another site can show. */
const TRAILING = "P373 P910 P935 P1424 P1151 P1343 P5008 P6104 P7084 P8408 P1889 P2959 P1687 P2302 P1855".split(" ");

function placeOf(property) {
  if (LEADING.includes(property)) return LEADING.indexOf(property);
  const isMinor = TRAILING.includes(property) || captionOf(property).datatype === "CommonsMedia";
  // The properties that were made first are the general ones.
  return LEADING.length + Number(property.slice(1)) + (isMinor ? 1e9 : 0);
}

function Fact({ property, statements, today }) {
  const ordered = inReadingOrder(statements, today).map((statement, index) => html`
    <${Statement} property=${property} statement=${statement} name="${property}.${index + 1}" isAlone=${statements.length === 1} />`);
  const [shown, more] = firstFew(property, ordered, SHOWN_VALUES);
  return html`<div data-anchor=${property}><dt><${EntityLink} id=${property} /></dt>${shown}${more && html`<dd>${more}</dd>`}</div>`;
}

function mentions(text, property, statements) {
  const words = [property, nameOf(property), ...statements.map(({ type, value }) => (type === "entity" ? nameOf(value) : value))];
  return words.some((word) => word?.toLowerCase().includes(text));
}

export function Facts({ claims, today }) {
  const all = Object.keys(claims).sort((a, b) => placeOf(a) - placeOf(b));
  const isIdentifier = (property) => captionOf(property).datatype === "ExternalId";
  const [identifiers, facts] = [all.filter(isIdentifier), all.filter((property) => !isIdentifier(property))];
  const others = facts.length > MAIN_FACTS + 2 ? facts.splice(MAIN_FACTS) : [];
  const sought = param("find").trim().toLowerCase();
  const found = sought && all.filter((property) => mentions(sought, property, claims[property]));

  const list = (properties) => html`
    <dl>${properties.map((property) => html`<${Fact} key=${property} property=${property} statements=${claims[property]} today=${today} />`)}</dl>`;
  const folded = (name, title, properties) => properties.length > 0 && html`
    <${Fold} class="section" id=${name} name=${name} summary=${html`${title} <small>${properties.length}</small>`} content=${() => list(properties)} />`;
  return html`
    <section id="facts" aria-label="Facts">
      <div class="title">
        <h2>Facts</h2>
        ${(all.length > MAIN_FACTS || sought) && html`
          <input type="search" aria-label="Find a fact" placeholder="Find a fact" value=${param("find")} onInput=${(event) => type({ find: event.target.value })} />`}
      </div>
      ${!all.length && html`<p class="quiet">It has no statements.</p>`}
      ${found ? list(found) : [list(facts), folded("more", "More facts", others), folded("identifiers", "Identifiers", identifiers)]}
      ${found?.length === 0 && sought && html`<p class="quiet" role="status">No fact mentions that.</p>`}
    </section>`;
}
