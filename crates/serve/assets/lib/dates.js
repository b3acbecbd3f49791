// Dates as people say them. They come as the server spells them: `1952-03-11`, `1952-03`, `-0062` or `0201/0300`.

import { number } from "./words.js";

const JULIAN = "Q1985786";
const [MILLENNIUM, CENTURY, DECADE] = [6, 7, 8];
export const MONTHS = "January February March April May June July August September October November December".split(" ");

const ORDINALS = new Intl.PluralRules("en", { type: "ordinal" });
const LARGE = new Intl.NumberFormat("en", { notation: "compact", compactDisplay: "long", maximumSignificantDigits: 5 });

const ordinal = (count) => count + ({ one: "st", two: "nd", few: "rd" }[ORDINALS.select(count)] ?? "th");

/** The year, month and day at which it starts. What it lacks is 0. */
function partsOf(value) {
  const [, ...parts] = value.match(/^\+?(-?\d+)(?:-(\d\d))?(?:-(\d\d))?/) ?? [];
  return [0, 1, 2].map((index) => Number(parts[index] ?? 0));
}

/** A number that orders dates by their first day. */
export function dayOf(value) {
  const [year, month, day] = partsOf(value);
  return year * 372 + Math.max(0, month - 1) * 31 + Math.max(0, day - 1);
}

function span(first, last, precision) {
  // ISO 8601 has a year 0, which is 1 BCE.
  const [nearest, farthest, era] = last < 1 ? [1 - last, 1 - first, " BCE"] : [first, last, ""];
  if (precision === DECADE) return `${farthest - 9}s${era}`;
  if (precision === CENTURY) return `${ordinal(farthest / 100)} century${era}`;
  if (precision === MILLENNIUM) return `${ordinal(farthest / 1000)} millennium${era}`;
  const years = nearest === 1 ? farthest : Math.ceil((nearest + farthest) / 2);
  if (years >= 1e6) return era ? `about ${LARGE.format(years)} years ago` : `in about ${LARGE.format(years)} years`;
  return `about ${number(years)}${era || " CE"}`;
}

export function dateInWords({ value, precision, calendar }) {
  // Without its precision, 1 January may stand for a year or a century.
  if (precision === undefined) return value.replace(/T00:00:00Z$/, "");
  if (value.includes("/")) return span(...value.split("/").map(Number), precision);
  const [year, month, day] = partsOf(value);
  const digits = (count) => (count < 10_000 ? count : number(count));
  const words = [day, MONTHS[month - 1], year < 1 ? `${digits(1 - year)} BCE` : `${digits(year)}${year < 100 ? " CE" : ""}`];
  return words.filter(Boolean).join(" ") + (month && calendar === JULIAN ? ", Julian" : "");
}
