// Which of a property's statements hold, and in what order a reader wants them.

import { dayOf } from "../lib/dates.js";

export const [START, END, POINT] = ["P580", "P582", "P585"];

const STANDINGS = ["current", "future", "earlier", "former", "deprecated"];

export const timeOf = (statement, property) => statement.qualifiers?.[property]?.[0];

function dayIn(statement, property) {
  const time = timeOf(statement, property);
  return time?.type === "time" ? dayOf(time.value) : undefined;
}

/** As for `:one` in a table, an unknown end has passed, and a date counts from its first day. */
const hasEnded = (statement, today) => timeOf(statement, END)?.type === "unknown" || dayIn(statement, END) < dayOf(today);

const isAhead = (statement, today) => [START, POINT].some((property) => dayIn(statement, property) > dayOf(today));

/** Gives each statement its `standing`. Those that hold come first, and within each standing the newest, with the undated last. */
export function inReadingOrder(statements, today) {
  // Counts for several years are a series, which the preferred one continues. Prizes of several years are not.
  const isSeries = statements.some(({ rank }) => rank === "preferred") || statements.every(({ type }) => type === "quantity");
  const points = statements.filter((statement) => statement.rank !== "deprecated" && !isAhead(statement, today))
    .map((statement) => dayIn(statement, POINT) ?? -Infinity);
  const newest = Math.max(...points);
  const standingOf = (statement) => {
    if (statement.rank === "deprecated") return "deprecated";
    if (hasEnded(statement, today)) return "former";
    if (isAhead(statement, today)) return "future";
    return isSeries && statement.rank !== "preferred" && dayIn(statement, POINT) < newest ? "earlier" : "current";
  };
  const when = (statement) => dayIn(statement, POINT) ?? dayIn(statement, START) ?? dayIn(statement, END) ?? Number.MIN_SAFE_INTEGER;
  return statements.map((statement) => ({ ...statement, standing: standingOf(statement), isAhead: isAhead(statement, today) })).sort((a, b) =>
    STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing) || (b.rank === "preferred") - (a.rank === "preferred") || when(b) - when(a));
}
