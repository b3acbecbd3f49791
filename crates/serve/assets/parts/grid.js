// Some rows of a table, with the columns that its file will have.

import { link } from "../lib/address.js";
import { ENTITY_ID, captionOf } from "../lib/captions.js";
import { html } from "../lib/view.js";
import { Name, OutsideLink, Tag, joined } from "./text.js";

/** The file has only the id, so the name is set apart. */
function Member({ text, type, isNamed }) {
  if (type !== "entity" || !ENTITY_ID.test(text)) return html`<${OutsideLink} href=${text}>${text}<//>`;
  const name = isNamed && captionOf(text).label && html` <small><${Name} id=${text} /></small>`;
  return html`<a href=${link(text)}>${text}</a>${name}`;
}

function Cell({ members, type, row }) {
  // A row that has a column with the name need not have it twice.
  const isNamed = (text) => !row.some((cell) => cell.includes(captionOf(text).label));
  return html`<td class=${type}>${joined(members.map((text) => html`<${Member} text=${text} type=${type} isNamed=${isNamed(text)} />`), " | ")}</td>`;
}

export const Grid = ({ columns, rows, label, isStale, emptyWords }) => html`
  <div class="scroll ${isStale ? "stale" : ""}" tabindex="0" role="region" aria-label=${label}>
    <table class="grid">
      <thead><tr>${columns.map(({ name, type, is_key, is_empty }) => html`
        <th scope="col" class=${type}>
          <bdi>${name || "(no name)"}</bdi>${is_key && html`<${Tag}>key<//>`}${is_empty && emptyWords && html`<${Tag}>${emptyWords}<//>`}
        </th>`)}
      </tr></thead>
      <tbody>${rows.map((row) => html`
        <tr>${columns.map(({ type }, index) => html`<${Cell} members=${row[index] ?? []} type=${type} row=${row} />`)}</tr>`)}
      </tbody>
    </table>
  </div>`;
