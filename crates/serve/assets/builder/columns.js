// The columns: those that are chosen, and the usual properties to tick.

import { adjust, param, params, step, type } from "../lib/address.js";
import { nameOf } from "../lib/captions.js";
import { html } from "../lib/view.js";
import { capitalised, percent } from "../lib/words.js";
import { Bar, Check, Input, Remove, firstFew } from "../parts/controls.js";
import { Failure, Progress, isMistake } from "../parts/feedback.js";
import { Text } from "../parts/text.js";
import { aligned, leaderOf, unexploded } from "./explode.js";
import { PathControls } from "./path.js";
import { PropertyPicker, exampleOf } from "./properties.js";
import { headerOf, parseColumns, spellColumns } from "./syntax.js";
import { endingInWords, headerFor, pathInWords, usualPath } from "./vocabulary.js";

const SHOWN_PROPERTIES = 8;

/** The text of the columns in the address, or else `usual`. */
export const columnsText = (usual) => (params("columns").length ? params("columns").join() : usual);

/** The address lists the headers that the page made, since they look like the user's own once the language has changed. */
const isAutomatic = ({ name, path }) =>
  Boolean(path) && (!name || param("auto").split(",").includes(name) || name.replace(/ \d+$/, "") === headerFor(path));

/** `key`, `explode` and `edit` name a column, and follow it when it is renamed, moved or removed. */
function save(before, after, isTyped) {
  const successorOf = (column) => (column ? after.findIndex((other) => other === column || other.was === column) : -1);
  const follow = (name) => {
    const column = before.find((column) => headerOf(column) === param(name));
    const successor = after[successorOf(column)];
    return column && !(name === "key" && !column.name) ? { [name]: successor ? headerOf(successor) : "" } : {};
  };
  const edit = successorOf(before[param("edit") - 1]) + 1;
  const auto = after.filter((column) => column.name && column.isAutomatic).map(({ name }) => name).join();
  const leader = after[successorOf(leaderOf(before))];
  const columns = [spellColumns(leader ? aligned(before, after, leader) : unexploded(after, leaderOf(before)))];
  (isTyped ? type : step)({ columns, edit, auto, ...follow("explode"), ...follow("key"), ...(!leader && { "was-endings": "" }) });
}

/** The column for `path`, under a header that none of `others` has. */
function named(path, others) {
  const wanted = headerFor(path);
  const column = { name: wanted, path, isAutomatic: true };
  for (let count = 2; others.some((other) => headerOf(other) === headerOf(column)); count++) {
    column.name = `${wanted || path.field || path.steps[0].id} ${count}`;
  }
  return column;
}

function Column({ columns, index, usual }) {
  const isOpen = Number(param("edit")) === index + 1;
  const column = columns[index];
  const words = column.path ? pathInWords(column.path) : column.text;
  const replace = (news, isTyped) => save(columns, columns.with(index, { ...column, ...news, was: column }), isTyped);
  const changePath = (path, isTyped) => replace(column.isAutomatic ? named(path, columns.toSpliced(index, 1)) : { path }, isTyped);
  const moveUp = () => index > 0 && save(columns, columns.toSpliced(index - 1, 2, column, columns[index - 1]));
  return html`
    <li>
      <div class="line">
        <button type="button" class="opener" aria-expanded=${isOpen} onClick=${() => adjust({ edit: !isOpen && index + 1 })}>
          <${Text}>${capitalised(words)}<//> <small>${endingInWords(column.path?.ending)}</small>
        </button>
        <button type="button" class="icon" aria-label="Move ${words} up" title="Move up" aria-disabled=${index === 0} onClick=${moveUp}>↑</button>
        <${Remove} what="the column ${words}" onClick=${() => save(columns, columns.toSpliced(index, 1))} />
      </div>
      ${isOpen && html`
        <${Input} label="Header" value=${column.name} placeholder=${headerOf({ ...column, name: "" })}
          onInput=${(name) => replace({ name: name.replace(/[=,[\]()"']/g, ""), isAutomatic: false }, true)} />
        ${column.path?.steps && html`<${PathControls} path=${column.path} usual=${usual} isColumn onChange=${changePath} />`}`}
    </li>`;
}

function Usual({ load, usual, columns, add }) {
  const isOf = (id) => ({ path }) => path?.steps?.[0].id === id;
  const identifiersLast = usual.toSorted((a, b) => (a.datatype === "ExternalId") - (b.datatype === "ExternalId"));
  const [shown, more] = firstFew("usual", identifiersLast, SHOWN_PROPERTIES);
  const tick = (id, isTicked) => (isTicked ? add({ id }) : save(columns, columns.filter((column) => !isOf(id)(column))));
  // A wrong class is told at its own field.
  if (!load.retry || (load.error && isMistake(load.error))) return html`<p class="quiet">Choose a kind of thing to see its usual properties.</p>`;
  return html`
    <h3>Usual properties <small>and how many have each</small></h3>
    <${Progress} load=${{ ...load, data: null }} />
    <ul id="usual">${shown.map((property) => html`
      <li key=${property.id}>
        <${Check} checked=${columns.some(isOf(property.id))} onChange=${(isTicked) => tick(property.id, isTicked)}>
          <span><${Text}>${nameOf(property.id)}<//> <small><${Text}>${exampleOf(property)}<//></small></span>
          <${Bar} share=${property.share} /><small class="share">${percent(property.share)}</small>
        <//>
      </li>`)}
    </ul>
    ${more}`;
}

/** A column keeps the focus while it is edited or moved. */
function keysOf(columns) {
  const starts = columns.map(({ path, text }) => path?.steps?.[0].id ?? text);
  return starts.map((start, index) => `${start} ${starts.slice(0, index).filter((other) => other === start).length}`);
}

export function Columns({ text, usual, usualLoad, error }) {
  const columns = parseColumns(text).map((column) => ({ ...column, isAutomatic: isAutomatic(column) }));
  const add = ({ id, isField }) => save(columns, [...columns, named(isField ? { field: id } : usualPath(id, usual), columns)]);
  return html`
    <ol id="columns" class="pieces">
      ${keysOf(columns).map((key, index) => html`<${Column} key=${key} columns=${columns} index=${index} usual=${usual} />`)}
    </ol>
    <${Failure} error=${error} isQuiet />
    <${PropertyPicker} id="add-column" label="Add a column" offered=${usual} withFields onPick=${add} />
    <${Usual} load=${usualLoad} usual=${usual} columns=${columns} add=${add} />`;
}
