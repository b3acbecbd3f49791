// A row for each value of one column. The columns that start like it must read the same statements, or pairs go wrong.

import { param } from "../lib/address.js";
import { holds } from "../lib/server.js";
import { headerOf, parseColumns, spellColumns, spellPath } from "./syntax.js";
import { usualPath } from "./vocabulary.js";

const startOf = (column) => column?.path?.steps && !column.path.isCounted && `${column.path.steps[0].isReversed ? "^" : ""}${column.path.steps[0].id}`;

const follows = (column, leader) => Boolean(startOf(column)) && startOf(column) === startOf(leader);

const withEnding = (column, ending) => ({ ...column, path: { ...column.path, ending } });

/** A column that keeps one value would neither give several rows nor follow those of another. */
const listing = (ending) => (ending.startsWith(":at") ? ending.replace(/\).*/, ")") : holds("statements") ? ":all" : "");

export const leaderOf = (columns, header = param("explode")) => columns.find((column) => headerOf(column) === header);

/** The address's options for exploding `header`. `was-endings` has the columns that this changes, as they were. */
export function exploded(columns, header) {
  const isChanged = (column) => follows(column, leaderOf(columns, header));
  const after = columns.map((column) => (isChanged(column) ? withEnding(column, listing(column.path.ending)) : column));
  return { explode: header, columns: [spellColumns(after)], "was-endings": spellColumns(columns.filter(isChanged)) };
}

/** Each column gets back the ending that it had, or would have had. One that was chosen since stays. */
export function unexploded(columns, leader) {
  const bare = (column) => column.path && spellPath({ ...column.path, ending: "" });
  return columns.map((column) => {
    if (!follows(column, leader)) return column;
    const alike = parseColumns(param("was-endings")).filter((other) => bare(other) === bare(column));
    const { ending } = (alike.find(({ name }) => name === column.name) ?? alike[0])?.path ?? usualPath(column.path.steps[0].id, []);
    return listing(ending) === column.path.ending ? withEnding(column, ending) : column;
  });
}

/** After a change to the columns. A changed column has its earlier self as `was`. An ending that was just chosen stays. */
export function aligned(before, after, leader) {
  const isAstray = (column) => {
    const { path, was } = column;
    if (column === leader || !follows(column, leader)) return false;
    if (before.includes(column)) return leader.was && (!follows(column, leader.was) || path.ending === leader.was.path.ending);
    return !was || (path !== was.path && path.ending === was.path.ending && !path.ending.startsWith(":at"));
  };
  return after.map((column) => (isAstray(column) ? withEnding(column, leader.path.ending) : column));
}
