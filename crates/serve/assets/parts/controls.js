// Labelled controls, and sections that fold.

import { adjust, params } from "../lib/address.js";
import { nameOf } from "../lib/captions.js";
import { html, useId } from "../lib/view.js";
import { Failure } from "./feedback.js";
import { Name } from "./text.js";

/** `control` gets the attributes that tie it to its label and to what is wrong with it. */
function Field({ label, hint, error, control }) {
  const id = useId();
  return html`
    <div class="field">
      <label for=${id}>${label}</label>
      ${control({ id, "aria-invalid": Boolean(error), "aria-describedby": error || hint ? `${id}-about` : undefined })}
      ${error ? html`<${Failure} id="${id}-about" error=${error} />` : hint && html`<small id="${id}-about">${hint}</small>`}
    </div>`;
}

export const Input = ({ label, hint, error, onInput, ...attributes }) => html`
  <${Field} ...${{ label, hint, error }} control=${(tie) => html`
    <input autocomplete="off" autocapitalize="off" spellcheck=${false} ...${attributes} ...${tie}
      onInput=${(event) => onInput(event.target.value)} />`} />`;

/** `options` are pairs of a value and its words. A value that is not among them is added, `inWords`, so none is ever dropped. */
export function BareSelect({ options, value, onChange, inWords = String, ...attributes }) {
  const all = options.some(([known]) => known === value) ? options : [...options, [value, inWords(value)]];
  return html`
    <select ...${attributes} onChange=${(event) => onChange(event.target.value)}>
      ${all.map(([known, words]) => html`<option key=${known} value=${known} selected=${known === value}>${words}</option>`)}
    </select>`;
}

export const Select = ({ label, hint, error, ...attributes }) => html`
  <${Field} ...${{ label, hint, error }} control=${(tie) => html`<${BareSelect} ...${attributes} ...${tie} />`} />`;

export const Check = ({ checked, onChange, children }) => html`
  <label class="check"><input type="checkbox" checked=${checked} onChange=${(event) => onChange(event.target.checked)} />${children}</label>`;

/** The button goes with what it removes, so the focus moves to the group around both. */
export function Remove({ what, onClick }) {
  const remove = (event) => {
    event.currentTarget.closest("[tabindex='-1']").focus({ preventScroll: true });
    onClick();
  };
  return html`<button type="button" class="icon" aria-label="Remove ${what}" title="Remove" onClick=${remove}>✕</button>`;
}

export const Chips = ({ ids, onChange }) => ids.length > 0 && html`
  <ul class="chips">${ids.map((id) => html`
    <li key=${id} title=${id}><span><${Name} id=${id} /></span>
      <${Remove} what=${nameOf(id)} onClick=${() => onChange(ids.filter((other) => other !== id))} /></li>`)}
  </ul>`;

export const isOpen = (name) => params("open").includes(name);

export const toggle = (name) => adjust({ open: isOpen(name) ? params("open").filter((other) => other !== name) : [...params("open"), name] });

/** The address says whether it is open. `content` is called only then. */
export function Fold({ name, summary, content, ...attributes }) {
  const onClick = (event) => {
    event.preventDefault();
    toggle(name);
  };
  return html`<details open=${isOpen(name)} ...${attributes}><summary onClick=${onClick}>${summary}</summary>${isOpen(name) && content()}</details>`;
}

/** The first few of `members`, and a button for the rest. */
export function firstFew(name, members, few) {
  if (members.length <= few + 1) return [members, null];
  const button = html`
    <button type="button" class="plain" aria-expanded=${isOpen(name)} onClick=${() => toggle(name)}>
      ${isOpen(name) ? "Show fewer" : `Show ${members.length - few} more`}
    </button>`;
  return [isOpen(name) ? members : members.slice(0, few), button];
}

export const Bar = ({ share }) => html`<span class="bar" aria-hidden="true"><i style=${{ width: `${100 * share}%` }}></i></span>`;
