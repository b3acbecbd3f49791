// What the pieces of a path mean, in words, and which of them suit a property.

import { captionOf, nameOf } from "../lib/captions.js";
import { holds } from "../lib/server.js";
import { languageName, siteName } from "../lib/words.js";
import { pathOf } from "./syntax.js";

export const FIELDS = new Map([
  ["id", "id"], ["label", "name"], ["description", "description"], ["aliases", "other names"],
  ["sitelinks", "number of articles"], ["modified", "time of the last edit"],
]);

/** For each kind of value: a part, its words, and the kind of value that it gives. */
export const PARTS = {
  entity: [["", "id", "entity"], [".label", "name", "text"], [".description", "description", "text"]],
  time: [["", "date", "time"], [".year", "year", "number"], [".gregorian", "Gregorian date", "time"], [".precision", "precision", "number"]],
  quantity: [["", "amount", "number"], [".si", "amount in standard units", "number"], [".unit.label", "unit", "text"]],
  coordinate: [["", "point", "text"], [".lat", "latitude", "number"], [".lon", "longitude", "number"], [".km(0,0)", "distance in km", "number"]],
  text: [["", "text", "text"]],
};

export const ENDINGS = [
  ["", "Its best values"], [":one", "The one that holds now"], [":latest", "The latest one"], [":first", "The first or least one"],
  [":all", "All, also former and outranked ones"], [":at", "Those that held on a date"],
];

const KINDS = { Time: "time", Quantity: "quantity", GlobeCoordinate: "coordinate" };

/** For a store that does not describe its properties. */
const KINDS_OF_EXAMPLES = [[/^[QPL]\d+$/, "entity"], [/Point\(/, "coordinate"], [/^-?\d{4,}[-/]-?\d\d/, "time"], [/^-?[\d.]+$/, "quantity"]];
const TIMES = ["P569", "P570", "P571", "P576", "P577", "P580", "P582", "P585"];

/** `usual` is the list of properties that `describe` gave. */
export function kindOfProperty(id, usual) {
  const described = usual.find((property) => property.id === id);
  const datatype = captionOf(id).datatype ?? described?.datatype;
  if (datatype) return datatype.startsWith("Wikibase") ? "entity" : (KINDS[datatype] ?? "text");
  if (TIMES.includes(id)) return "time";
  return KINDS_OF_EXAMPLES.find(([pattern]) => pattern.test(described?.example?.value ?? ""))?.[1] ?? "text";
}

export function kindOfLastStep({ steps }, usual) {
  const { id, isReversed, isRepeated } = steps.at(-1);
  return isReversed || isRepeated ? "entity" : kindOfProperty(id, usual);
}

export const partKey = (part) => part.replace(/\(.*/, "(0,0)");

const partEntry = (part) => Object.values(PARTS).flat().find(([known]) => known === partKey(part));

/** `entity`, `time`, `number` or `text`. */
export function kindOfPath(path, usual) {
  if (path.field) return { id: "entity", sitelinks: "number", modified: "time" }[path.field] ?? "text";
  if (path.isCounted) return "number";
  return (path.part ? partEntry(path.part) : PARTS[kindOfLastStep(path, usual)][0])?.[2] ?? "text";
}

export function fieldInWords(field) {
  const [, name, mark, detail] = field.match(/^([^@.]*)(.?)(.*)/);
  if (FIELDS.has(name)) return FIELDS.get(name) + (mark === "@" ? ` in ${languageName(detail)}` : mark + detail);
  return /wik/.test(name) ? `${detail || "article"} on ${siteName(name)}` : field;
}

const stepInWords = ({ id, only, isReversed, isRepeated }) =>
  (isReversed ? `whatever has it as ${nameOf(id)}` : nameOf(id)) + (isRepeated ? ", and so on" : "") + (only ? ` (${nameOf(only)})` : "");

const partInWords = (part) => (part && part !== ".label" ? (partEntry(part)?.[1] ?? part.slice(1)) : "");

export function pathInWords(path) {
  if (path.field) return fieldInWords(path.field);
  const words = [...path.steps.map(stepInWords), partInWords(path.part)].filter(Boolean).join(" › ");
  return path.isCounted ? `number of ${words}` : words;
}

export const endingInWords = (ending = "") => [...ending.matchAll(/:(\w+)(?:\((.*?)\))?/g)]
  .map(([, word, date]) => ({ one: "one value", at: `in ${date}`, all: "all values" })[word] ?? word).join(", ");

/** A header for the column, such as "country of place of birth", or none if its path is as clear. */
export function headerFor(path) {
  if (path.field || !captionOf(path.steps.at(-1).id).label) return "";
  const words = [path.isCounted && "number of", path.steps.map(stepInWords).toReversed().join(" of "), partInWords(path.part)];
  return words.filter(Boolean).join(" ").replace(/[=,[\]()"']/g, "");
}

/** The part that most people want of such a value. A truthy dump cannot tell a date from a year. */
export const usualPart = (kind) => ({ entity: holds("terms") ? ".label" : "", time: holds("statements") ? "" : ".year" })[kind] ?? "";

/** Numbers, dates and places are wanted one to a cell. */
export function usualPath(id, usual) {
  const kind = kindOfProperty(id, usual);
  return pathOf(id, { part: usualPart(kind), ending: holds("statements") && !["entity", "text"].includes(kind) ? ":one" : "" });
}
