// The sections, the search, and the choice of language and wiki.

import { address, link, param, step } from "../lib/address.js";
import { findEntities } from "../lib/find.js";
import { server, shownSite } from "../lib/server.js";
import { html, useLayoutEffect, useListener, useMemo } from "../lib/view.js";
import { languageName, siteName } from "../lib/words.js";
import { BareSelect } from "./controls.js";
import { Picker } from "./picker.js";

const byWords = (values, inWords) => [...new Set(values)].map((value) => [value, inWords(value)]).sort((a, b) => a[1].localeCompare(b[1]));

export const siteOptions = (others = []) => byWords([...(server.info.store?.sites ?? []).map(({ id }) => id), ...others], siteName);

const focusSearch = () => document.querySelector("#search").focus();

function Search() {
  const wiki = param("wiki");
  const site = shownSite(wiki) === wiki ? wiki : undefined;
  useListener(window, "keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input:not([type=checkbox], [type=radio]), select")) return;
    event.preventDefault();
    focusSearch();
  });
  useLayoutEffect(() => {
    if (!address.value.place) focusSearch();
  }, []);
  return html`
    <${Picker} id="search" label=${server.info.store ? "Search by name, address or id" : "An entity's id"} version="${server.chain} ${site}"
      find=${(text, signal) => findEntities(text, signal, { site })} onPick=${({ id }) => location.assign(link(id))} />`;
}

export function Header() {
  const { store, wikis } = server.info;
  const [lang, wiki] = [param("lang"), param("wiki")];
  // There are hundreds of each.
  const choices = useMemo(() => html`
    ${store && html`<${BareSelect} id="lang" aria-label="Language of names" value=${lang} onChange=${(lang) => step({ lang })}
      options=${byWords([...server.languages, lang], languageName)} />`}
    <${BareSelect} id="wiki" aria-label="Wiki" value=${wiki} inWords=${siteName} onChange=${(wiki) => step({ wiki, from: "" })}
      options=${[["", "All wikis"], ...siteOptions(wikis ?? [])]} />`, [lang, wiki]);
  const sections = [store && ["table", "Table"], store && ["enrich", "Enrich"], ["status", "Status"]].filter(Boolean);
  return html`
    <header>
      <a class="brand" href=${link("")}><img src="assets/icon.svg" alt="" width="24" height="24" />wikimill</a>
      <nav aria-label="Sections">
        ${sections.map(([place, name]) => html`<a href=${link(place)} aria-current=${place === address.value.place ? "page" : undefined}>${name}</a>`)}
        <a href="openapi.json">API</a>
      </nav>
      <div class="find" role="search"><${Search} />${choices}</div>
    </header>`;
}
