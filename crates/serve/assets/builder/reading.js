// Dates and numbers as people type them, turned into those of the column language. What cannot be read gives undefined.

import { param } from "../lib/address.js";
import { MONTHS, dateInWords } from "../lib/dates.js";
import { useState } from "../lib/view.js";

const ISO_DATE = /^(-?\d+)(?:-(\d\d?)(?:-(\d\d?))?)?$/;
const SPAN_YEARS = { s: 10, century: 100, millennium: 1000 };

const tidy = (text) => text.trim().toLowerCase().replace(/\s+/g, " ").replace("−", "-");

const padded = (count, digits) => (count < 0 ? "-" : "") + String(Math.abs(count)).padStart(digits, "0");

const iso = (year, ...rest) => [padded(year, 4), ...rest.filter((part) => part !== undefined).map((part) => padded(Number(part), 2))].join("-");

function groupsByPoint(language) {
  try {
    return new Intl.NumberFormat(language).format(10_000) === "10.000";
  } catch {
    return false;
  }
}

/** `1,000` is a thousand, as the page prints it. So is `1.000` for a reader whose language writes it so. */
export function readNumber(typed, { isSmall } = {}) {
  const [, sign, digits, exponent = ""] = tidy(typed).replace(/(?<=\d)[ '’](?=\d{3}(?!\d))/g, "").match(/^\+?(-?)([\d.,]*\d)[.,]?(e[+-]?\d+)?$/) ?? [];
  if (!digits) return undefined;
  const isPointed = /^[1-9]\d{0,2}(\.\d{3})+(,\d+)?$/.test(digits) && (/[.,].*[.,]/.test(digits) || groupsByPoint(param("lang") || "en"));
  const isGrouped = !isSmall && (isPointed || /^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(digits));
  const plain = (isGrouped ? digits.replaceAll(isPointed ? "." : ",", "") : digits).replace(",", ".").replace(/^\./, "0.");
  return /^\d+(\.\d+)?$/.test(plain) ? sign + plain + exponent : undefined;
}

/** An ordering test compares with one end of a decade, a century or a millennium. */
function endOfSpan(text, isBce, test) {
  const [, count, unit] = text.match(/^(\d*0)(s)$/) ?? text.match(/^([1-9]\d*)(?:st|nd|rd|th) (century|millennium)$/) ?? [];
  if (!unit || !/[<>]/.test(test)) return undefined;
  const nearest = unit === "s" ? Math.max(1, count) : (count - 1) * SPAN_YEARS[unit] + 1;
  const farthest = unit === "s" ? Number(count) + 9 : count * SPAN_YEARS[unit];
  const [first, last] = isBce ? [1 - farthest, 1 - nearest] : [nearest, farthest];
  return iso([">=", "<"].includes(test) ? first : last);
}

function gregorian(year, month, day) {
  const counted = month > 2 ? year : year - 1;
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day + Math.floor(counted / 100) - Math.floor(counted / 400) - 2);
  return iso(date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate());
}

/** `test` is the operator. Those that order compare Gregorian days, and `=` the day as it is stated. */
export function readDate(typed, { test = "" } = {}) {
  const [, isoYear, ...isoRest] = tidy(typed).match(ISO_DATE) ?? [];
  if (isoYear) return iso(Number(isoYear), ...isoRest);
  const [, text, era = "", julian] = tidy(typed).match(/^(?:about |ad )?(.*?) ?(bce?|ce|ad)?(,? julian)?$/);
  const ordered = text.replace(/^([a-z]+)\.? (\d\d?),? (?=\d)/, "$2 $1 ").replace(/^(\d\d?)\. ?(\d\d?)\. ?/, (all, day, month) => (MONTHS[month - 1] ? `${day} ${tidy(MONTHS[month - 1])} ` : all));
  const [, day, name, digits] = ordered.match(/^(?:(?:(\d\d?)(?:st|nd|rd|th|\.)? )?([a-z]{3,})[.,]? )?([1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)$/) ?? [];
  if (!digits) return endOfSpan(text, era.startsWith("b"), test);
  const month = name && MONTHS.findIndex((month) => tidy(month).startsWith(name)) + 1;
  if (month === 0) return undefined;
  const count = Number(digits.replaceAll(",", ""));
  // ISO 8601 has a year 0, which is 1 BCE.
  const year = era.startsWith("b") ? 1 - count : count;
  return julian && day && /[<>]/.test(test) ? gregorian(year, month, Number(day)) : iso(year, month, day);
}

function readYear(typed, how) {
  const date = readDate(typed, how);
  return /^-?\d+$/.test(date) ? String(Number(date)) : undefined;
}

function sayDate(value) {
  const [, year, ...rest] = value.match(ISO_DATE) ?? [];
  return year && !(rest[0] < 1 || rest[0] > 12 || rest[1] < 1) ? dateInWords({ value: iso(Number(year), ...rest), precision: null }) : undefined;
}

/** Spaces between the thousands mean the same to every reader. */
const sayNumber = (value) => (/^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(value) ? value.replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, "\u202f")) : undefined);

/** For each kind of field: how it reads, how it says a value, how it shows one that was not typed into it, and what it takes. */
export const READERS = {
  time: { read: readDate, say: sayDate, show: sayDate, wanted: "a date such as 1952, 11 March 1952 or 63 BCE" },
  year: { read: readYear, say: sayDate, show: sayDate, wanted: "a year such as 1952 or 63 BCE" },
  number: { read: readNumber, say: sayNumber, wanted: "a number such as 2.5 or 1,000,000" },
};

/**
 * A field keeps the text as it was typed, while the address has the `value` that it was read as.
 * `take` gives the value for a new text. What cannot be read goes on as it is, for the server to refuse.
 */
export function useReading(reader, value) {
  const [typed, setTyped] = useState();
  const isTyped = typed?.value === value;
  const said = reader?.say(value);
  function take(text, how) {
    const value = reader?.read(text, how) ?? text;
    setTyped({ text, value });
    return value;
  }
  return { text: isTyped ? typed.text : (reader?.show?.(value) ?? value), isTyped, note: said && `Read as ${said}`, take };
}
