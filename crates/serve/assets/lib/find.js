// Entities by what is typed for them, as options of a picker.

import { param } from "./address.js";
import { ENTITY_ID, captionOf, nameOf } from "./captions.js";
import { getJson, loadCaptions } from "./load.js";
import { server, shownSite } from "./server.js";
import { counted, siteName } from "./words.js";

const SHOWN = 8;

/** The server searches no longer text, and no name is longer. */
const MOST_CHARACTERS = 300;

const ADDRESS = /^<?((https?:)?\/\/[^/]+\/.|[\w.-]+\.org\/.|wd:)/i;

const searched = (typed) => [...typed].slice(0, MOST_CHARACTERS).join("");

async function byAddress(key, signal) {
  const { results } = await getJson("resolve", {}, signal, JSON.stringify({ keys: [key] }));
  await loadCaptions(results[0].answers, signal);
  return results[0].answers.map((id) => ({ id, title: nameOf(id), detail: captionOf(id).description }));
}

async function byTitle(site, typed, signal) {
  const { results } = site ? await getJson("search", { site, q: searched(typed), limit: SHOWN }, signal) : { results: [] };
  return results.map(({ id, title }) => ({ id, title, detail: `Article on ${siteName(site)}` }));
}

async function byName(typed, type, limit, signal) {
  try {
    const { results } = await getJson("search", { q: searched(typed), lang: server.chain[0], type, limit }, signal);
    return results.map(({ id, label, text, match, description }) =>
      ({ id, title: label ?? text ?? id, also: match !== "id" && label && text !== label && text, detail: description }));
  } catch (error) {
    // A store without labels still has its titles.
    if (error.status !== 422) throw error;
    return type === "property" ? [] : byTitle(shownSite(param("wiki")), typed, signal);
  }
}

export const distinct = (options) => options.filter(({ id }, index) => options.findIndex((other) => other.id === id) === index);

/** `type` is `item` or `property`, or absent for any. With a `site`, its titles come first. */
export async function findEntities(typed, signal, { type, site, limit = SHOWN } = {}) {
  const id = typed.trim().toUpperCase();
  if (!id) return [];
  if (ADDRESS.test(id)) return byAddress(typed.trim(), signal);
  const found = server.info.store ? await Promise.all([byTitle(site, typed, signal), byName(typed, type, limit, signal)]) : [];
  const described = (hit) => ({ ...hit, detail: found[1].find((named) => named.id === hit.id)?.detail ?? hit.detail });
  const hits = distinct(found.flat()).slice(0, limit).map(described);
  // Pages and statements can name an entity that the store lacks.
  const isId = ENTITY_ID.test(id) && (!type || id[0] === (type === "item" ? "Q" : "P"));
  const asId = { id, title: nameOf(id), detail: "The entity with this id" };
  return isId ? distinct(/^[QPL]/.test(id) && !hits.some((hit) => hit.id === id) ? [asId, ...hits] : [...hits, asId]) : hits;
}

/** Of the items that fit, those with instances or subclasses come first. */
export async function findClasses(typed, signal) {
  const items = await findEntities(typed, signal, { type: "item", limit: 3 * SHOWN });
  await loadCaptions(items.map(({ id }) => id), signal);
  const isClass = ({ id }) => captionOf(id).instances !== undefined;
  const withSize = (item) => ({ ...item, note: captionOf(item.id).instances > 0 && counted(captionOf(item.id).instances, "instance") });
  return items.toSorted((a, b) => isClass(b) - isClass(a)).slice(0, SHOWN).map(withSize);
}
