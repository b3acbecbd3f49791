// A box that offers things as one types: a combobox.

import { ENTITY_ID } from "../lib/captions.js";
import { findClasses, findEntities } from "../lib/find.js";
import { useLoad } from "../lib/load.js";
import { html, useId, useLayoutEffect, useState } from "../lib/view.js";
import { percent } from "../lib/words.js";
import { Failure } from "./feedback.js";
import { Text } from "./text.js";

const Option = ({ option: { id, title, also, detail, share, note } }) => html`
  <span><${Text}>${title}<//>${also && html` <span class="quiet">(<${Text}>${also}<//>)</span>`}</span>
  <small>${share === undefined ? note || (ENTITY_ID.test(id) && id !== title && id) : percent(share)}</small>
  ${detail && html`<small class="detail"><${Text}>${detail}<//></small>`}`;

/**
 * `find(text, signal)` gives options, each with an `id` and a `title`. It is asked again when `version` changes.
 * The label shows as the placeholder.
 */
export function Picker({ label, find, onPick, version, ...attributes }) {
  const [text, setText] = useState("");
  const [isOpen, setOpen] = useState(false);
  const [active, setActive] = useState(0);
  const [isEntered, setEntered] = useState(false);
  const list = useId();
  const found = useLoad(isOpen ? `${version} ${text}` : null, async (signal) => ({ text, options: await find(text, signal) }));
  // What was found for another word would only mislead.
  const isRelated = found.data && (text.startsWith(found.data.text) || (text && found.data.text.startsWith(text)));
  const options = isRelated && !found.error ? found.data.options : [];

  function pick(option) {
    setText("");
    setOpen(false);
    onPick(option);
  }

  // A quick typist's Enter is meant for the options of all that they typed.
  useLayoutEffect(() => {
    if (!isEntered || found.isLoading) return;
    setEntered(false);
    if (options[active]) pick(options[active]);
  });
  useLayoutEffect(() => {
    document.getElementById(`${list}-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [active]);

  function open(typed) {
    setText(typed);
    setOpen(true);
    setActive(0);
    setEntered(false);
  }

  function onKeyDown(event) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(move || event.key === "Enter" || (event.key === "Escape" && isOpen))) return;
    event.preventDefault();
    if (event.key === "Escape") setOpen(false);
    else if (!isOpen) open(text);
    else if (found.error) found.retry();
    else if (move) setActive((active + move + options.length) % (options.length || 1));
    else setEntered(true);
  }

  const message = isOpen && text.trim() && !options.length && !found.error && (found.isLoading ? "Searching…" : "Nothing has that name.");
  // Pressing an option must not take the focus, which would close the list before the click.
  return html`
    <div class="picker">
      <input role="combobox" aria-label=${label} placeholder=${label} aria-controls=${list} aria-autocomplete="list"
        aria-expanded=${options.length > 0} aria-activedescendant=${options[active] && `${list}-${active}`}
        autocomplete="off" autocapitalize="off" spellcheck=${false} ...${attributes} value=${text}
        onInput=${(event) => open(event.target.value)} onClick=${() => open(text)} onKeyDown=${onKeyDown} onBlur=${() => setOpen(false)} />
      <div class="popup" onMouseDown=${(event) => event.preventDefault()}>
        <ul id=${list} role="listbox" aria-label=${label} tabindex="-1" hidden=${!options.length} aria-busy=${found.isLoading}>
          ${options.map((option, index) => html`
            <li id="${list}-${index}" role="option" aria-selected=${index === active} onClick=${() => pick(option)}><${Option} option=${option} /></li>`)}
        </ul>
        <div role="status">${message && html`<p class=${found.isLoading ? "late" : ""}>${message}</p>`}</div>
        <${Failure} error=${found.error} retry=${found.retry} />
      </div>
    </div>`;
}

const findItems = (text, signal) => findEntities(text, signal, { type: "item" });

/** `onPick` gets an id. */
export const EntityPicker = ({ isForClass, onPick, ...attributes }) => html`
  <${Picker} ...${attributes} find=${isForClass ? findClasses : findItems} onPick=${({ id }) => onPick(id)} />`;
