// The pages about an entity, the reader's own first.

import { param } from "../lib/address.js";
import { captionOf } from "../lib/captions.js";
import { ownSites } from "../lib/server.js";
import { html } from "../lib/view.js";
import { siteName } from "../lib/words.js";
import { firstFew } from "../parts/controls.js";
import { OutsideLink, Tag, Text } from "../parts/text.js";

const SHOWN = 5;

/** The most-read Wikipedias. */
const LARGE = ["en", "es", "ja", "de", "ru", "fr", "it", "zh", "pt"].map((code) => `${code}wiki`);

/** An excerpt or a subset seldom has the items of the badges. */
const BADGES = {
  Q17437796: "featured article", Q17437798: "good article", Q17506997: "featured list", Q17559452: "recommended article",
  Q70893996: "redirect", Q70894304: "intentional redirect",
};

export function Articles({ sitelinks }) {
  const first = [param("wiki"), ...ownSites(), ...LARGE];
  const placeOf = (site) => (first.includes(site) ? first.indexOf(site) : first.length + !sitelinks[site].url.includes(".wikipedia.org/"));
  const [shown, more] = firstFew("articles", Object.keys(sitelinks).sort((a, b) => placeOf(a) - placeOf(b)), SHOWN);
  return html`
    <section id="articles" data-anchor="articles">
      <h2>Articles</h2>
      ${!shown.length && html`<p class="quiet">No wiki has an article on it.</p>`}
      <ul class="pages">${shown.map((site) => html`
        <li key=${site}>
          <${OutsideLink} href=${sitelinks[site].url}>${sitelinks[site].title}<//>
          <small>${siteName(site)}${sitelinks[site].badges.map((id) => html`<${Tag}><${Text}>${captionOf(id).label ?? BADGES[id] ?? id}<//><//>`)}</small>
        </li>`)}
      </ul>
      ${more}
    </section>`;
}
