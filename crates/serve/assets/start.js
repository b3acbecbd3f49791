// What the server has, and where to begin.

import { link, param } from "./lib/address.js";
import { useJson } from "./lib/load.js";
import { server, shownSite } from "./lib/server.js";
import { html, useTitle } from "./lib/view.js";
import { counted, siteName } from "./lib/words.js";
import { Progress } from "./parts/feedback.js";
import { Text } from "./parts/text.js";

function BestLinked({ site }) {
  const best = useJson("search", { site, limit: 12 });
  return html`
    <h2>Best-linked on ${siteName(site)}</h2>
    <${Progress} load=${best} />
    <ul class="tiles">${best.data?.results.map(({ id, title, sitelinks }) => html`
      <li><a href=${link(id)}><${Text}>${title}<//></a><small>${counted(sitelinks, "sitelink")}</small></li>`)}
    </ul>`;
}

export function Start() {
  const { store, wikis } = server.info;
  useTitle("");
  const holdings = [
    store && `${counted(store.entities, "entity", "entities")} and ${counted(store.sitelinks, "sitelink")}`,
    wikis && `the usage of ${counted(wikis.length, "wiki")}`,
  ];
  const ways = [
    store && ["table", "Build a table", "Choose a kind of thing, tick its properties, and download the rows."],
    store && ["enrich", "Enrich your own table", "Drop in a CSV file of names, titles or ids, and get it back with more columns."],
    ["status", "See how it is doing", "The lag, the outboxes, and what the wikis use most."],
  ];
  const site = shownSite(param("wiki"));
  return html`
    <h1><${Text}>${store?.name ?? "Usage"}<//></h1>
    <p>This server has ${holdings.filter(Boolean).join(", and ")}. ${store?.date && `The data is from ${store.date.slice(0, 10)}.`}</p>
    <p class="quiet">${store ? "Press / to search for anything by its name, or paste the address of an article." : "There are no names to search, so type an entity's id."}</p>
    <ul class="tiles ways">${ways.filter(Boolean).map(([place, name, purpose]) => html`
      <li><a href=${link(place)}>${name}</a><small>${purpose}</small></li>`)}
    </ul>
    ${site && html`<${BestLinked} site=${site} />`}`;
}
