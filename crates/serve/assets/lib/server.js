// What the server has, and the languages in which it is asked.

import { adjust, param } from "./address.js";
import { requestJson, url } from "./http.js";

/** `chain` has the reader's language and then its fallbacks. `languages` are those of the store. */
export const server = { info: null, chain: ["en"], languages: [] };

export async function loadServer(signal) {
  // Most browsers say en-US, and in Wikidata that is plain English.
  const wanted = param("lang") || navigator.language.replace(/^en-US$/, "en");
  const [info, { chain, languages }] = await Promise.all([
    server.info ?? requestJson(url("info"), { signal }),
    requestJson(url("languages", { lang: wanted }), { signal }),
  ]);
  signal.throwIfAborted();
  // A store may lack the variant that a browser asks for.
  const first = param("lang") ? 0 : Math.max(0, chain.findIndex((tag) => languages.includes(tag)));
  Object.assign(server, { info, chain: chain.slice(first), languages });
  if (!param("lang")) adjust({ lang: chain[first] });
}

/** The chain as the option `lang`, which implies `mul`. It is empty for English, the default. */
export function langOption() {
  const option = server.chain.filter((tag) => tag !== "mul").join() || "mul";
  return option === "en" ? "" : option;
}

export const holds = (kind) => Boolean(server.info.store?.holds.includes(kind));

/** The Wikipedias of the reader's languages. */
export const ownSites = () => server.chain.map((tag) => `${tag.replaceAll("-", "_")}wiki`);

/** The chosen wiki if the store has its titles, or else the reader's Wikipedia, or else the largest. */
export function shownSite(chosen) {
  const sites = (server.info.store?.sites ?? []).toSorted((a, b) => b.titles - a.titles).map(({ id }) => id);
  return [chosen, ...ownSites()].find((id) => sites.includes(id)) ?? sites[0];
}
