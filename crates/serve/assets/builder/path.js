// The controls for one path: which values, which part of them, and where to go on from them.

import { nameOf } from "../lib/captions.js";
import { holds, server } from "../lib/server.js";
import { html } from "../lib/view.js";
import { capitalised } from "../lib/words.js";
import { Check, Chips, Input, Select } from "../parts/controls.js";
import { EntityPicker } from "../parts/picker.js";
import { PropertyPicker } from "./properties.js";
import { READERS, useReading } from "./reading.js";
import { ENDINGS, PARTS, endingInWords, kindOfLastStep, partKey, usualPart } from "./vocabulary.js";

const COUNT = "count";

/** Brackets would end the date or the place in the text. */
const enclosed = (text) => `(${text.replace(/[()]/g, "")})`;

function Values({ path: { ending }, change }) {
  const [, date, after] = ending.match(/^:at\((.*?)\)(.*)/) ?? [];
  const year = (server.info.store.date ?? new Date().toISOString()).slice(0, 4);
  const { text, note, take } = useReading(READERS.time, date ?? "");
  return html`
    <${Select} label="Which values" value=${date === undefined ? ending : ":at"} options=${ENDINGS}
      inWords=${(ending) => capitalised(endingInWords(ending))}
      onChange=${(key) => change({ ending: key === ":at" ? `:at(${year})` : key })} />
    ${date !== undefined && html`
      <${Input} label="On this date" hint=${note ?? "A year, or a day such as 1 June 2010"} value=${text}
        onInput=${(text) => change({ ending: `:at${enclosed(take(text))}${after}` }, true)} />`}`;
}

function Part({ path: { part, isCounted }, kind, change }) {
  const options = [...PARTS[kind].map(([key, words]) => [key, capitalised(words)]), [COUNT, "How many there are"]];
  return html`
    <${Select} label="What of them" value=${isCounted ? COUNT : partKey(part)} options=${options}
      onChange=${(key) => change(key === COUNT ? { isCounted: true, part: "", ending: "" } : { isCounted: false, part: key })} />
    ${part.startsWith(".km(") && html`
      <${Input} label="From this place" hint="Latitude and longitude, such as 59.91,10.75" value=${part.slice(4, part.indexOf(")"))}
        onInput=${(text) => change({ part: `.km${enclosed(text)}` }, true)} />`}`;
}

/** `onChange` gets the new path, and whether a key changed it. A column shows names, where a condition compares ids. */
export function PathControls({ path, usual, isColumn, onChange }) {
  const [{ steps }, kind] = [path, kindOfLastStep(path, usual)];
  const [first, last] = [steps[0], steps.at(-1)];
  const change = (news, isTyped) => onChange({ ...path, ...news }, isTyped);
  const changeStep = (step, news) => change({ steps: steps.map((other) => (other === step ? { ...step, ...news } : other)) });
  const lead = (steps) => change({ steps, part: isColumn && !path.isCounted ? usualPart(kindOfLastStep({ steps }, usual)) : "" });
  const leadsToEntities = kindOfLastStep({ steps: [first] }, usual) === "entity";
  return html`
    <div class="controls" tabindex="-1">
      <${Values} path=${path} change=${change} />
      <${Part} path=${path} kind=${kind} change=${change} />
      ${holds("statements") && !last.isQualifier && !last.isRepeated && html`
        <${PropertyPicker} label="Take a qualifier, such as a date" offered=${usual.find(({ id }) => id === last.id)?.qualifiers}
          onPick=${({ id }) => lead([...steps, { id, isQualifier: true }])} />`}
      ${kind === "entity" && html`<${PropertyPicker} label="Go on to a property of that value" onPick=${({ id }) => lead([...steps, { id }])} />`}
      ${steps.length > 1 && html`<${Chips} ids=${[last.id]} onChange=${() => lead(steps.slice(0, -1))} />`}
      ${leadsToEntities && !first.isRepeated && html`
        <${EntityPicker} label="Only where ${nameOf(first.id)} is…" onPick=${(only) => changeStep(first, { only })} />`}
      <${Chips} ids=${first.only ? [first.only] : []} onChange=${() => changeStep(first, { only: undefined })} />
      ${kind === "entity" && !last.isQualifier && html`
        <${Check} checked=${last.isRepeated} onChange=${(isRepeated) => changeStep(last, { isRepeated })}>Follow it on from value to value<//>`}
      ${leadsToEntities && html`
        <${Check} checked=${first.isReversed} onChange=${(isReversed) => changeStep(first, { isReversed })}>Backwards: whatever has the row as its value<//>`}
    </div>`;
}
