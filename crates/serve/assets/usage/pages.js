// The wiki pages that use an entity.

import { address, adjust, param, params, step, type } from "../lib/address.js";
import { idsIn } from "../lib/captions.js";
import { url } from "../lib/http.js";
import { getJson, loadCaptions, useCaptions, useLoad } from "../lib/load.js";
import { server } from "../lib/server.js";
import { html } from "../lib/view.js";
import { counted, number, siteName } from "../lib/words.js";
import { BareSelect } from "../parts/controls.js";
import { Downloads, download } from "../parts/downloads.js";
import { Notes, Progress } from "../parts/feedback.js";
import { OutsideLink } from "../parts/text.js";
import { aspectsInWords } from "./aspects.js";

const AT_ONCE = 20;
const TYPING_MILLISECONDS = 120;

const sum = (counts) => counts.reduce((total, count) => total + count, 0);

async function loadCounts(id, signal) {
  const counts = await getJson(`entities/${id}/aspects`, { merged: true }, signal);
  await loadCaptions(counts.wikis.flatMap(({ aspects }) => idsIn(Object.keys(aspects).join())), signal);
  return counts;
}

/** The server tests only so many titles at a time, and may find none among them. */
async function loadPages(id, filter, start, signal) {
  const found = { pages: [], next: start };
  do {
    const { pages, next } = await getJson(`entities/${id}/pages`, { ...filter, from: found.next, limit: AT_ONCE - found.pages.length }, signal);
    Object.assign(found, { pages: [...found.pages, ...pages], next });
  } while (found.next && found.pages.length < AT_ONCE);
  return found;
}

function Filters({ wikis, filter: { wiki, aspect, title } }) {
  // The address may ask for a use that no page makes, whose property has no name yet.
  useCaptions(idsIn(aspect));
  const chosen = wikis.filter((counts) => !wiki || counts.wiki === wiki);
  const aspects = [...new Set(chosen.flatMap(({ aspects }) => Object.keys(aspects)))]
    .map((key) => [key, sum(chosen.map(({ aspects }) => aspects[key] ?? 0))]).sort((a, b) => b[1] - a[1]);
  const wikiOptions = wikis.toSorted((a, b) => b.pages - a.pages).map(({ wiki, pages }) => [wiki, `${siteName(wiki)} (${number(pages)})`]);
  return html`
    <div class="filters">
      <${BareSelect} aria-label="On which wiki" value=${wiki} onChange=${(wiki) => step({ wiki, from: "" })} inWords=${(wiki) => `${siteName(wiki)} (0)`}
        options=${[["", `On ${counted(wikis.length, "wiki")}`], ...wikiOptions]} />
      <${BareSelect} aria-label="For what" value=${aspect} onChange=${(aspect) => step({ aspect, from: "" })} inWords=${(key) => `${aspectsInWords([key])} (0)`}
        options=${[["", "For anything"], ...aspects.map(([key, pages]) => [key, `${aspectsInWords([key])} (${number(pages)})`])]} />
      <input type="search" aria-label="Title contains" placeholder="Title contains" value=${title}
        onInput=${(event) => type({ title: event.target.value, from: "" })} />
    </div>`;
}

const Page = ({ page: { wiki, page, title, url, aspects, merged_ids } }) => html`
  <li>
    <${OutsideLink} href=${url}>${title ?? `Page ${page}`}<//> <span class="quiet">${siteName(wiki)}</span>
    <small title=${aspects.join(" ")}>
      ${aspectsInWords(aspects)}${merged_ids.length > 0 && `, by the merged id ${merged_ids.join(" and ")}`}
    </small>
  </li>`;

function Pages({ id, filter }) {
  // The address has the start of each batch so far, so that there is a way back.
  const starts = params("from");
  const load = useLoad(url(id, { ...filter, from: starts.at(-1) }), (signal) => loadPages(id, filter, starts.at(-1), signal),
    address.value.isTyped ? TYPING_MILLISECONDS : 0);
  const { pages, next } = load.data ?? {};
  const turn = (words, from) => html`
    <button type="button" aria-disabled=${!from} onClick=${() => from && !load.isStale && adjust({ from })}>${words}</button>`;
  return html`
    <${Progress} load=${load} />
    <ul class="pages">${pages?.map((page) => html`<${Page} page=${page} />`)}</ul>
    ${pages?.length === 0 && html`<p class="quiet" role="status">No page fits.</p>`}
    <div class="actions">
      ${(next || starts.length > 0) && [turn("Previous", starts.length > 0 && starts.slice(0, -1)), turn("Next", next && [...starts, next])]}
      <button type="button" onClick=${() => download(id, `pages-${id}.csv`, url(`entities/${id}/pages`, { ...filter, format: "csv" }))}>Export as CSV</button>
    </div>
    <${Downloads} origin=${id} />`;
}

export function Usage({ id }) {
  const load = useLoad(`${id} ${server.chain}`, (signal) => loadCounts(id, signal));
  const { wikis, warnings } = load.data ?? {};
  const filter = { wiki: param("wiki"), aspect: param("aspect"), title: param("title") };
  const isOnWiki = !filter.wiki || wikis?.some(({ wiki }) => wiki === filter.wiki);
  return html`
    <section id="usage" data-anchor="usage">
      <h2>Used by ${wikis?.length > 0 && html`<small>${counted(sum(wikis.map(({ pages }) => pages)), "page")}</small>`}</h2>
      <${Progress} load=${load} />
      <${Notes} notes=${warnings} />
      ${wikis?.length === 0 && html`<p class="quiet">No page uses it.</p>`}
      ${wikis?.length > 0 && html`
        <${Filters} wikis=${wikis} filter=${filter} />
        ${isOnWiki ? html`<${Pages} id=${id} filter=${filter} />` : html`<p class="quiet">No page of ${siteName(filter.wiki)} uses it.</p>`}`}
    </section>`;
}
