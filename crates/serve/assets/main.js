// Shows the view that the address names.

import { Builder } from "./builder/page.js";
import { Enrich } from "./enrich/page.js";
import { EntityPage } from "./entity/page.js";
import { address, param } from "./lib/address.js";
import { useLoad } from "./lib/load.js";
import { keepScrollPosition } from "./lib/scroll.js";
import { loadServer, server } from "./lib/server.js";
import { html, render, useObserved } from "./lib/view.js";
import { Progress } from "./parts/feedback.js";
import { Header } from "./parts/header.js";
import { Start } from "./start.js";
import { Status } from "./usage/status.js";

const VIEWS = new Map([["", Start], ["table", Builder], ["enrich", Enrich], ["status", Status]]);

function Page() {
  const { place } = useObserved(address);
  const start = useLoad(param("lang"), loadServer);
  const View = VIEWS.get(place) ?? EntityPage;
  return html`
    ${server.info && html`<${Header} />`}
    <main tabindex="-1">
      <${Progress} load=${start} />
      ${server.info && html`<${View} key=${place} place=${place} />`}
    </main>`;
}

const root = document.querySelector("#page");
root.replaceChildren();
render(html`<${Page} />`, root);
keepScrollPosition(root.querySelector("main"));
