// Which entities are chosen: their classes, and the conditions that they meet.

import { params, step, type } from "../lib/address.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/view.js";
import { capitalised } from "../lib/words.js";
import { BareSelect, Chips, Remove } from "../parts/controls.js";
import { Failure } from "../parts/feedback.js";
import { EntityPicker } from "../parts/picker.js";
import { Text } from "../parts/text.js";
import { PathControls } from "./path.js";
import { PropertyPicker } from "./properties.js";
import { parseCondition, pathOf, spellCondition, spellPath, takesValue } from "./syntax.js";
import { endingInWords, kindOfPath, pathInWords } from "./vocabulary.js";

const PRESENCE = [["present", "has a value"], ["not present", "has no value"], ["is unknown", "is unknown"]];
const EQUALITY = [["=", "is"], ["not =", "is not"]];

/** For each kind of value, the tests with their words. The first is the usual one. */
const TESTS = {
  entity: [...EQUALITY, ["class", "is a kind of"], ["not class", "is no kind of"], ...PRESENCE],
  number: [[">=", "is at least"], [">", "is more than"], ["<=", "is at most"], ["<", "is less than"], ...EQUALITY, ...PRESENCE],
  time: [[">=", "is in or after"], [">", "is after"], ["<=", "is in or before"], ["<", "is before"], ["=", "is in"], ["not =", "is not in"], ...PRESENCE],
  text: [...PRESENCE.slice(0, 2), ...EQUALITY],
};

const PLACEHOLDERS = { number: "100000", time: "1952 or 1952-03-11" };

export const idsOf = (typed) => typed.flatMap((list) => list.split(",")).map((id) => id.trim().replace(/^[pq]\d+$/, (id) => id.toUpperCase())).filter(Boolean);

function Operand({ condition: { test, values }, kind, words, onChange }) {
  if (!takesValue(test)) return null;
  if (test.endsWith("class") || (kind === "entity" && test.endsWith("="))) {
    const add = (id) => onChange(test === "!=" ? [id] : [...new Set([...values, id])]);
    return html`
      <${Chips} ids=${values} onChange=${onChange} />
      <${EntityPicker} class="operand" isForClass=${test.endsWith("class")}
        label=${values.length ? "or…" : `Find the ${test.endsWith("class") ? "kind" : words}`} onPick=${add} />`;
  }
  return html`
    <input class="operand" aria-label="Value of ${words}" placeholder=${PLACEHOLDERS[kind]} autocomplete="off" value=${values.join(", ")}
      onInput=${({ target }) => onChange(target.value ? [target.value] : [], true)} />`;
}

function Condition({ text, usual, error, isNew, onChange }) {
  const [isOpen, setOpen] = useState(false);
  // The text cannot hold a test that still lacks its value.
  const [waitingTest, setWaitingTest] = useState(isNew ? "usual" : null);
  const row = useRef();
  useLayoutEffect(() => {
    if (isNew) (row.current.querySelector(".operand") ?? row.current.querySelector("select"))?.focus();
  }, []);

  const parsed = parseCondition(text);
  const kind = parsed?.path ? kindOfPath(parsed.path, usual) : "entity";
  const tests = parsed?.path ? TESTS[kind] : TESTS.entity.slice(2, 4);
  const waiting = parsed?.test === "present" && waitingTest && (tests.find(([test]) => test === waitingTest) ?? tests[0])[0];
  const condition = waiting ? { ...parsed, test: waiting } : parsed;
  const words = parsed ? (parsed.path ? pathInWords(parsed.path) : "the row itself") : text;

  function change(news, isTyped) {
    const changed = { ...condition, ...news };
    if (changed.path && kindOfPath(changed.path, usual) !== kind) Object.assign(changed, { test: TESTS[kindOfPath(changed.path, usual)][0][0], values: [] });
    setWaitingTest(changed.test);
    onChange(changed.path || changed.values.length ? spellCondition(changed) : null, isTyped);
  }

  const title = html`<${Text}>${parsed ? capitalised(words) : html`<code>${text}</code>`}<//> <small>${endingInWords(parsed?.path?.ending)}</small>`;
  return html`
    <li ref=${row} tabindex="-1">
      <div class="line">
        ${parsed?.path?.steps
          ? html`<button type="button" class="opener" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>${title}</button>`
          : html`<span class="opener">${title}</span>`}
        <${Remove} what="the condition on ${words}" onClick=${() => onChange(null)} />
      </div>
      ${isOpen && parsed?.path?.steps && html`<${PathControls} path=${parsed.path} usual=${usual} onChange=${(path, isTyped) => change({ path }, isTyped)} />`}
      ${parsed && html`
        <div class="test">
          <${BareSelect} aria-label="Test of ${words}" value=${condition.test} options=${tests} onChange=${(test) => change({ test })} />
          <${Operand} condition=${condition} kind=${kind} words=${words} onChange=${(values, isTyped) => change({ values }, isTyped)} />
        </div>`}
      <${Failure} error=${error} isQuiet />
    </li>`;
}

export function Selection({ usual, mistake }) {
  const [classes, conditions] = [idsOf(params("class")), params("where")];
  const added = useRef();
  useLayoutEffect(() => {
    added.current = null;
  });
  const add = (text) => {
    added.current = conditions.length;
    step({ where: [...conditions, text] });
  };
  const change = (index) => (text, isTyped) => (isTyped ? type : step)({ where: text === null ? conditions.toSpliced(index, 1) : conditions.with(index, text) });
  return html`
    <${Chips} ids=${classes} onChange=${(ids) => step({ class: ids })} />
    <${EntityPicker} isForClass id="add-class" label=${classes.length ? "Or another kind of thing" : "Kind of thing, such as city or film"}
      onPick=${(id) => step({ class: [...new Set([...classes, id])] })} />
    <${Failure} error=${mistake("class")} isQuiet />
    <ul id="conditions" class="pieces">${conditions.map((text, index) => text.trim() && html`
      <${Condition} key="${index} ${text.match(/P\d+/)}" text=${text} usual=${usual} error=${mistake(`where ${index}`)}
        isNew=${added.current === index} onChange=${change(index)} />`)}
    </ul>
    <${PropertyPicker} id="add-condition" label="Add a condition" offered=${usual} withFields
      onPick=${({ id, isField }) => add(spellPath(isField ? { field: id } : pathOf(id)))} />
    ${classes.length > 0 && html`<${EntityPicker} isForClass id="leave-out" label="Leave out a kind of thing" onPick=${(id) => step({ where: [...conditions, `not class ${id}`] })} />`}`;
}
