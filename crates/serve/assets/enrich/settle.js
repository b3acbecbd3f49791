// The rows whose key is ambiguous or matches nothing, to be settled by hand.

import { adjust, link, param, params, step } from "../lib/address.js";
import { captionOf } from "../lib/captions.js";
import { html } from "../lib/view.js";
import { counted } from "../lib/words.js";
import { EntityPicker } from "../parts/picker.js";
import { Name, Text, joined } from "../parts/text.js";

const SHOWN_CELLS = 6;

/** From the number of a line to an id. */
export const choices = () => new Map(param("choose").split(",").filter(Boolean).map((choice) => choice.split(":")));

function choose(line, id) {
  const all = [...choices().set(String(line), id)].filter(([, id]) => id);
  step({ choose: all.map((choice) => choice.join(":")).join() });
}

function Row({ line, cells, keyColumn, candidates }) {
  const chosen = choices().get(String(line)) ?? "";
  const others = cells.filter((cell, index) => index !== keyColumn && cell.trim()).slice(0, SHOWN_CELLS);
  const option = (id, content) => html`
    <label class="check" key=${id}><input type="radio" name="line-${line}" checked=${id === chosen} onChange=${() => choose(line, id)} /><span>${content}</span></label>`;
  const ids = [...new Set([...candidates, chosen])].filter(Boolean);
  return html`
    <fieldset class="doubt">
      <legend>
        <b><${Text}>${cells[keyColumn]}<//></b> <small>${joined(others.map((cell) => html`<${Text}>${cell}<//>`), " · ")} (line ${line})</small>
      </legend>
      ${ids.map((id) => option(id, html`
        <${Name} id=${id} /> <small><${Text}>${captionOf(id).description}<//> <a href=${link(id)} target="_blank" rel="noopener">${id}</a></small>`))}
      ${ids.length > 0 && option("", "Leave it open")}
      <${EntityPicker} label=${ids.length ? "Or find another" : "Nothing matches. Find it by name"} onPick=${(id) => choose(line, id)} />
    </fieldset>`;
}

export function Settle({ review: { doubtful: { lines, cells, added }, key, next, counts } }) {
  const starts = params("from");
  if (!lines.length && !starts.length) return null;
  const turn = (words, from) => html`<button type="button" aria-disabled=${!from} onClick=${() => from && adjust({ from })}>${words}</button>`;
  return html`
    <section id="settle" data-anchor="settle">
      <h2>Settle by hand <small>${counted(counts.ambiguous + counts.none, "row")} still open</small></h2>
      ${lines.map((line, index) => html`<${Row} key=${line} line=${line} cells=${cells[index]} keyColumn=${key} candidates=${added.rows[index].at(-1)} />`)}
      ${(next || starts.length > 0) && html`
        <div class="actions">${turn("Previous", starts.length > 0 && starts.slice(0, -1))}${turn("Next", next && !starts.includes(String(next)) && [...starts, next])}</div>`}
    </section>`;
}
