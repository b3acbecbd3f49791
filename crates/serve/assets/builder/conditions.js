// Which entities are chosen: their classes, and the conditions that they meet.

import { params, step, type } from "../lib/address.js";
import { nameOf } from "../lib/captions.js";
import { html, useId, useLayoutEffect, useRef, useState } from "../lib/view.js";
import { capitalised } from "../lib/words.js";
import { BareSelect, Chips, Remove } from "../parts/controls.js";
import { Failure } from "../parts/feedback.js";
import { EntityPicker } from "../parts/picker.js";
import { Text } from "../parts/text.js";
import { PathControls } from "./path.js";
import { PropertyPicker } from "./properties.js";
import { READERS, useReading } from "./reading.js";
import { isWaiting, parseCondition, pathOf, spellCondition, takesValue } from "./syntax.js";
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

const OTHER_TESTS = { "!=": "is other than", "is none": "is stated to have no value" };

const PLACEHOLDERS = { number: "100,000", time: "1952 or 11 March 1952" };

/** An id on its own. One within a path is advice on what to type. */
const LONE_ID = /(?<![\w./^=])[PQ][1-9]\d*(?![\w[/=<>:]|\.\w)/g;

const testInWords = (test) => OTHER_TESTS[test] ?? Object.values(TESTS).flat().find(([known]) => known === test)?.[1] ?? test;

const newCondition = (path, usual) => ({ path, test: TESTS[kindOfPath(path, usual)][0][0], values: [] });

/** The controls show neither ids nor the text, so their messages do without both. */
function withNames({ message, place }) {
  const [first, ...rest] = message.split("\n");
  return { message: [first, ...rest.slice(place ? 2 : 0)].join("\n").replace(LONE_ID, (id) => nameOf(id)) };
}

export const idsOf = (typed) => typed.flatMap((list) => list.split(",")).map((id) => id.trim().replace(/^[pq]\d+$/, (id) => id.toUpperCase())).filter(Boolean);

function Operand({ condition: { test, values }, kind, words, text, about, onChange, onInput }) {
  if (!takesValue(test)) return null;
  if (test.endsWith("class") || (kind === "entity" && test.endsWith("="))) {
    const add = (id) => onChange(test === "!=" ? [id] : [...new Set([...values, id])]);
    return html`
      <${Chips} ids=${values} onChange=${onChange} />
      <${EntityPicker} class="operand" isForClass=${test.endsWith("class")}
        label=${values.length ? "or…" : `Find the ${test.endsWith("class") ? "kind" : words}`} onPick=${add} />`;
  }
  return html`
    <input class="operand" aria-label="Value of ${words}" placeholder=${PLACEHOLDERS[kind]} autocomplete="off" value=${text}
      aria-describedby=${about} onInput=${({ target }) => onInput(target.value)} />`;
}

function Condition({ text, usual, error, isNew, onChange }) {
  const [isOpen, setOpen] = useState(false);
  // A test such as "has a value" takes none, and they come back with the next test that does.
  const shelved = useRef([]);
  const about = useId();
  const row = useRef();
  useLayoutEffect(() => {
    if (isNew) (row.current.querySelector(".operand") ?? row.current.querySelector("select"))?.focus();
  }, []);

  const parsed = parseCondition(text);
  const kind = parsed?.path ? kindOfPath(parsed.path, usual) : "entity";
  // A step takes only one filter.
  const suits = (path, test) => !(test.endsWith("class") && path?.steps?.at(-1).only);
  const tests = parsed?.path ? TESTS[kind].filter(([test]) => suits(parsed.path, test)) : TESTS.entity.slice(2, 4);
  const words = parsed ? (parsed.path ? pathInWords(parsed.path) : "the row itself") : text;
  const reader = READERS[parsed?.path?.part === ".year" ? "year" : kind];
  const reading = useReading(reader, parsed?.values.join(", ") ?? "");
  const read = (typed, test) => [reading.take(typed, { test, isSmall: /^\.l(at|on)$/.test(parsed.path.part) })].filter(Boolean);

  function change(news, isTyped) {
    const changed = { ...parsed, ...news };
    onChange(changed.path || changed.values.length ? spellCondition(changed) : null, isTyped);
  }

  function changeTest(test) {
    if (takesValue(parsed.test)) shelved.current = parsed.values;
    // A century is read as its first or its last year, whichever the test needs.
    change({ test, values: reading.isTyped && takesValue(test) && parsed.values.length ? read(reading.text, test) : shelved.current });
  }

  function changePath(path, isTyped) {
    const isAlike = kindOfPath(path, usual) === kind;
    const changed = isAlike ? { ...parsed, path } : newCondition(path, usual);
    if (!isAlike) shelved.current = [];
    // "Only where it is…" has given the value already.
    const isAnswered = !suits(path, changed.test) || (path.steps.at(-1).only && !path.part && !path.isCounted && isWaiting(changed));
    change(isAnswered ? { path, test: "present", values: [] } : changed, isTyped);
  }

  const isUnread = reader && parsed.values.length > 0 && !reading.note;
  const failure = error && parsed ? (isUnread ? { message: `${words} needs ${reader.wanted}.` } : withNames(error)) : error;
  const note = isWaiting(parsed) ? "Not applied until it has a value" : !error && reading.note;
  const title = html`<${Text}>${parsed ? capitalised(words) : html`<code>${text}</code>`}<//> <small>${endingInWords(parsed?.path?.ending)}</small>`;
  return html`
    <li ref=${row} tabindex="-1">
      <div class="line">
        ${parsed?.path?.steps
          ? html`<button type="button" class="opener" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>${title}</button>`
          : html`<span class="opener">${title}</span>`}
        <${Remove} what="the condition on ${words}" onClick=${() => onChange(null)} />
      </div>
      ${isOpen && parsed?.path?.steps && html`<${PathControls} path=${parsed.path} usual=${usual} onChange=${changePath} />`}
      ${parsed && html`
        <div class="test">
          <${BareSelect} aria-label="Test of ${words}" value=${parsed.test} options=${tests} inWords=${testInWords} onChange=${changeTest} />
          <${Operand} condition=${parsed} kind=${kind} words=${words} text=${reading.text} about=${about}
            onChange=${(values) => change({ values })} onInput=${(typed) => change({ values: read(typed, parsed.test) }, true)} />
        </div>`}
      ${note && html`<small id=${about} class="reading">${note}</small>`}
      <${Failure} id=${about} error=${failure} isQuiet />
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
      onPick=${({ id, isField }) => add(spellCondition(newCondition(isField ? { field: id } : pathOf(id), usual)))} />
    ${classes.length > 0 && html`<${EntityPicker} isForClass id="leave-out" label="Leave out a kind of thing" onPick=${(id) => step({ where: [...conditions, `not class ${id}`] })} />`}`;
}
