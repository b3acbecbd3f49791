// What links to an entity, by property. Each group leads on to a table of all its members.

import { link } from "../lib/address.js";
import { nameOf } from "../lib/captions.js";
import { useJson } from "../lib/load.js";
import { langOption } from "../lib/server.js";
import { html } from "../lib/view.js";
import { counted, number } from "../lib/words.js";
import { firstFew } from "../parts/controls.js";
import { Notes, Progress } from "../parts/feedback.js";
import { EntityLink, joined } from "../parts/text.js";

const SHOWN = 8;

const Group = ({ id, group: { property, entities, first } }) => html`
  <div>
    <dt><${EntityLink} id=${property} /></dt>
    <dd>
      ${joined(first.map((holder) => html`<${EntityLink} id=${holder} />`))}
      ${entities > first.length && html`${" "}
        <a class="all" href=${link("table", { where: `${property}=${id}` })} aria-label="All ${number(entities)} by ${nameOf(property)}">All ${number(entities)}</a>`}
    </dd>
  </div>`;

export function Backlinks({ id }) {
  const load = useJson(`entities/${id}/links`, { lang: langOption() });
  const { links = [], uses, notes } = load.data ?? {};
  const [shown, more] = firstFew("links", links, SHOWN);
  return html`
    <section id="links" data-anchor="links">
      <h2>What links here</h2>
      <${Progress} load=${load} />
      ${uses > 0 && html`
        <p><a href=${link("table", { where: id, columns: `id,label,${id}` })}>${counted(uses, "entity has", "entities have")} this property</a></p>`}
      ${load.data && !links.length && html`<p class="quiet">No entity has it as a value.</p>`}
      <dl>${shown.map((group) => html`<${Group} key=${group.property} id=${id} group=${group} />`)}</dl>
      ${more}
      <${Notes} notes=${notes} />
    </section>`;
}
