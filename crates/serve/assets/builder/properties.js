// Finding properties: those that the chosen entities usually have, and any other by name.

import { param } from "../lib/address.js";
import { captionOf, isMissing, nameOf, remember } from "../lib/captions.js";
import { distinct, findEntities } from "../lib/find.js";
import { url } from "../lib/http.js";
import { getJson, loadCaptions, useLoad } from "../lib/load.js";
import { holds, langOption, server, shownSite } from "../lib/server.js";
import { html } from "../lib/view.js";
import { Picker } from "../parts/picker.js";
import { FIELDS, fieldInWords } from "./vocabulary.js";

const USUAL = 100;
const SHOWN = 10;
const TYPING_MILLISECONDS = 300;

/** Describing all of a larger store would take long, and say little. */
const MOST_DESCRIBED_WHOLE = 1_000_000;

/** Gives the load, and the properties of these classes, or else of the `examples`, with the fullest first. */
export function useUsual(classes, { isTyped, examples = [] }) {
  const values = { class: classes.filter(Boolean), ids: classes.some(Boolean) ? "" : examples.join(), properties: USUAL, lang: langOption() };
  const isWorthIt = holds("claims") && (values.class.length > 0 || values.ids || server.info.store.entities <= MOST_DESCRIBED_WHOLE);
  const load = useLoad(isWorthIt ? url("describe", values) : null, async (signal) => {
    const { properties } = await getJson("describe", values, signal);
    const named = properties.flatMap((property) => [property, ...property.qualifiers]).filter(({ id, label }) => label && isMissing(id));
    remember(Object.fromEntries(named.map(({ id, label, datatype }) => [id, { ...captionOf(id), label, ...(datatype && { datatype }) }])));
    return properties;
  }, isTyped ? TYPING_MILLISECONDS : 0);
  return [load, load.isStale ? [] : (load.data ?? [])];
}

export const exampleOf = ({ example }) => example && (/^[QPL]\d+$/.test(example.value) ? (example.label ?? example.value) : [example.value, example.label].join(" "));

/** Names in other languages and articles on other wikis are offered only to someone who types. */
function fieldOptions(isSought) {
  const sites = isSought ? server.info.store.sites.map(({ id }) => id) : [];
  const fields = [
    ...FIELDS.keys(), ...[shownSite(param("wiki")), ...sites].filter(Boolean).flatMap((site) => [site, `${site}.title`]),
    ...(isSought ? server.languages.map((tag) => `label@${tag}`) : []),
  ];
  return fields.map((field) => ({ id: field, title: fieldInWords(field), isField: true }));
}

async function findProperties(text, signal, { offered, withFields }) {
  const words = text.trim().toLowerCase().split(/\s+/);
  const fits = ({ id, title }) => words.every((word) => ` ${title} ${id}`.toLowerCase().includes(` ${word}`));
  const known = offered.map((property) => ({
    id: property.id, title: nameOf(property.id), share: property.share, detail: property.example && `such as ${exampleOf(property)}`,
  }));
  const fields = withFields ? fieldOptions(Boolean(text.trim())).filter(fits) : [];
  if (!text.trim()) return distinct([...known.slice(0, SHOWN), ...fields]);
  const found = (await findEntities(text, signal, { type: "property" })).map((hit) => ({ ...hit, ...known.find(({ id }) => id === hit.id) }));
  const isExact = ({ id, title }) => [id, title].some((name) => name.toLowerCase() === words.join(" "));
  const all = distinct([...known.filter(fits).slice(0, SHOWN / 2), ...fields.slice(0, SHOWN / 2), ...found]);
  return all.toSorted((a, b) => isExact(b) - isExact(a)).slice(0, SHOWN);
}

/** `offered` come first. `onPick` gets `{id, isField}`, and the datatype of a property is known by then. */
export function PropertyPicker({ offered = [], withFields, ...attributes }) {
  const find = async (text, signal) => {
    const options = await findProperties(text, signal, { offered, withFields });
    await loadCaptions(options.filter(({ id, isField }) => !isField && !captionOf(id).datatype).map(({ id }) => id), signal);
    return options;
  };
  return html`<${Picker} ...${attributes} find=${find} version=${offered.length} />`;
}
