// From the address to the options of a table, and from those to a command.

import { address, param, params } from "../lib/address.js";
import { langOption, server } from "../lib/server.js";
import { readNumber } from "./reading.js";
import { isWaiting, parseCondition } from "./syntax.js";

const TABLE = ["class", "where", "ids", "long", "site", "property", "columns", "key", "explode", "ranks", "limit"];
const OTHERS = ["format", "verbatim", "languages", "lang", "wiki", "open", "edit", "auto", "was-columns", "was-key", "was-endings"];

export const unknownOptions = () => [...new Set(address.value.params.keys())].filter((name) => ![...TABLE, ...OTHERS].includes(name));

/** One that still lacks its value is empty, so that the others keep their places. */
export const appliedConditions = () => params("where").map((text) => (isWaiting(parseCondition(text)) ? "" : text));

/** Each has a list of values. */
export function tableOptions(columns) {
  const options = Object.fromEntries(TABLE.map((name) => [name, params(name)]));
  options.columns = [param("long") && !param("columns") ? "" : columns];
  options.where = appliedConditions();
  options.limit = options.limit.map((text) => readNumber(text) ?? text);
  options.ids = [options.ids.join().split(/[\s,]+/).filter(Boolean).join()];
  // In a table of terms the languages choose rows, which the reader's own should not do.
  options.lang = [param("long") === "terms" ? param("languages") : langOption()];
  return Object.fromEntries(Object.entries(options).map(([name, values]) => [name, values.map((value) => value.trim())]));
}

const shellWord = (word) => (/^[\w=,.:/@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

const flag = (name, value) => `--${name}${value.startsWith("-") ? "=" : " "}${shellWord(value)}`;

export function command({ ids: [ids], ...options }, format) {
  const { store, paths, wikis } = server.info;
  const needsWikis = wikis && (options.long.includes("titles") || /\.(pageid|redirects)/i.test([options.columns, options.where]));
  return [
    ids && `printf '%s\\n' ${ids.split(",").map(shellWord).join(" ")} |`,
    "wikimill extract", shellWord((paths.store ?? store.name).replace(/^-/, "./-")),
    ids && "--ids -", needsWikis && flag("wikis", paths.wikis ?? "wikis"),
    ...Object.entries(options).flatMap(([name, values]) => values.filter(Boolean).map((value) => flag(name, value))),
    param("verbatim") === "true" && "--verbatim", `-o ${shellWord(`table.${format}`)}`,
  ].filter(Boolean).join(" ");
}

/** For a refusal that does not quote the option that it is about. */
const TOPICS = [
  [/^limit/, "limit"], [/^the ranks/, "ranks"], [/to explode/, "explode"], [/^the key is/, "key"], [/is not an entity id/, "ids"],
  [/^--site/, "site"], [/^--property/, "property"], [/needs columns/, "columns"], [/long table/, "long"],
];

/** The field that a refusal is about, such as `columns` or `where 0`, if that can be told. */
export function fieldOf({ message, place }, options) {
  const topic = TOPICS.find(([pattern]) => pattern.test(message.split("\n")[0]))?.[1];
  const quoted = place?.join("").trim();
  if (topic || !quoted) return topic;
  if (quoted.startsWith("--class ")) return "class";
  const name = ["where", ...Object.keys(options)].find((name) => options[name].includes(quoted));
  if (name === "lang") return param("long") === "terms" ? "languages" : undefined;
  return name === "where" ? `where ${options.where.indexOf(quoted)}` : name;
}
