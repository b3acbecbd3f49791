// The operator's view: the lag, the outboxes, and what is used most.

import { adjust, link, param } from "../lib/address.js";
import { getJson, loadCaptions, useLoad } from "../lib/load.js";
import { server } from "../lib/server.js";
import { html, useLayoutEffect, useState, useTitle } from "../lib/view.js";
import { counted, duration, number, siteName } from "../lib/words.js";
import { Bar, firstFew } from "../parts/controls.js";
import { Failure, Notes, Progress } from "../parts/feedback.js";
import { EntityLink } from "../parts/text.js";

const REFRESH_MILLISECONDS = 5000;
const SHOWN_WIKIS = 15;

/** Counting reads every usage row, so more than this are counted only on request. */
const ROWS_COUNTED_UNASKED = 20_000_000;

const Figure = ({ name, children }) => html`<li><small>${name}</small><b>${children}</b></li>`;

function Figures({ status: { store, wikis } }) {
  const oldest = Math.max(-1, ...(wikis ?? []).map(({ oldest_seconds }) => oldest_seconds ?? -1));
  return html`
    <ul class="tiles figures">
      ${store && html`
        <${Figure} name="Lag">${store.lag_seconds === null ? "Follows no feed" : duration(store.lag_seconds)}<//>
        <${Figure} name="Date of the data">${store.date?.slice(0, 10) ?? "Not stated"}<//>
        <${Figure} name="Entities">${number(store.entities)} <small>in ${counted(store.layers, "layer")}</small><//>`}
      ${wikis && html`
        <${Figure} name="Messages waiting">${number(wikis.reduce((total, { pending }) => total + pending, 0))}<//>
        <${Figure} name="The oldest has waited">${oldest < 0 ? "–" : duration(oldest)}<//>`}
    </ul>`;
}

const LastFailure = ({ doing, seconds }) => seconds !== null && html`
  <p class="notice">${doing} last failed ${duration(seconds)} ago. <code>wikimill info</code> has the reason.</p>`;

function Outboxes({ wikis }) {
  const [shown, more] = firstFew("outboxes", wikis.toSorted((a, b) => b.pending - a.pending || b.pages - a.pages), SHOWN_WIKIS);
  return html`
    <section id="outboxes" data-anchor="outboxes">
      <h2>Outboxes</h2>
      <div class="scroll" tabindex="0" role="region" aria-label="Outboxes"><table>
        <thead><tr><th>Wiki</th>${["Waiting", "Oldest", "Delivered", "Pages"].map((name) => html`<th class="number">${name}</th>`)}</tr></thead>
        <tbody>${shown.map(({ wiki, pending, oldest_seconds, acknowledged, pages }) => html`
          <tr key=${wiki}>
            <td><a href=${link("status", { wiki })}>${siteName(wiki)}</a></td>
            ${[number(pending), oldest_seconds === null ? "–" : duration(oldest_seconds), number(acknowledged), number(pages)]
              .map((figure) => html`<td class="number">${figure}</td>`)}
          </tr>`)}
        </tbody>
      </table></div>
      ${more}
    </section>`;
}

function MostUsed({ by, title, wiki }) {
  const load = useLoad(`${by} ${wiki} ${server.chain}`, async (signal) => {
    const answer = await getJson("top", { by, wiki }, signal);
    await loadCaptions(answer.top.map(({ name }) => name), signal);
    return answer;
  });
  const { top, warnings } = load.data ?? {};
  return html`
    <section id="top-${by}" data-anchor=${by}>
      <h2>${title}${wiki && ` on ${siteName(wiki)}`}</h2>
      <${Progress} load=${load}>Counting…<//>
      <${Notes} notes=${warnings} />
      ${top?.length === 0 && html`<p class="quiet">None is used.</p>`}
      <ol class="ranking">${top?.map(({ name, pages }) => html`
        <li><span><${EntityLink} id=${name} /></span><${Bar} share=${pages / top[0].pages} /><small>${counted(pages, "page")}</small></li>`)}
      </ol>
    </section>`;
}

function Rankings({ wikis }) {
  const wiki = wikis.find(({ wiki }) => wiki === param("wiki"))?.wiki;
  const rows = wikis.filter((one) => !wiki || one.wiki === wiki).reduce((total, { usage_rows }) => total + usage_rows, 0);
  if (rows > ROWS_COUNTED_UNASKED && !param("count")) {
    return html`
      <h2>What is used most</h2>
      <p>Finding out reads all ${number(rows)} usage rows. <button type="button" onClick=${() => adjust({ count: "yes" })}>Count them</button></p>`;
  }
  return html`
    <div class="halves">
      <${MostUsed} by="entity" title="Most used entities" wiki=${wiki} />
      <${MostUsed} by="property" title="Most used properties" wiki=${wiki} />
    </div>`;
}

export function Status() {
  const [round, setRound] = useState(0);
  const load = useLoad(round, (signal) => getJson("status", {}, signal));
  useTitle("Status");
  useLayoutEffect(() => {
    const timer = load.isLoading ? 0 : setTimeout(() => setRound(round + 1), REFRESH_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [round, load.isLoading]);
  const status = load.data;
  return html`
    <h1>Status</h1>
    ${status ? html`<${Failure} error=${load.lastError} retry=${load.retry} />` : html`<${Progress} load=${load} />`}
    ${status && html`
      <${Figures} status=${status} />
      <${LastFailure} doing="Updating the store" seconds=${status.update_failed_seconds_ago} />
      <${LastFailure} doing="Purging the wikis" seconds=${status.purge_failed_seconds_ago} />
      ${status.wikis
        ? html`<${Outboxes} wikis=${status.wikis} /><${Rankings} wikis=${status.wikis} />`
        : html`<p class="quiet">For outboxes and usage, start the server with <code>--wikis</code>.</p>`}`}`;
}
