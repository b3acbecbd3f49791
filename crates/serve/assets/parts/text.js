// Text from the data, and links made of it.

import { link } from "../lib/address.js";
import { captionOf, nameOf } from "../lib/captions.js";
import { html } from "../lib/view.js";
import { languageName } from "../lib/words.js";

/** In its own writing direction. */
export const Text = ({ children }) => html`<bdi>${children}</bdi>`;

export const Tag = ({ children, title }) => html`${" "}<span class="tag" title=${title}>${children}</span>`;

/** A dump may hold any address, `javascript:` too, and only web addresses become links. */
export const OutsideLink = ({ href, children }) =>
  /^https?:\/\//i.test(href ?? "") ? html`<a href=${href} rel="noreferrer"><bdi>${children}</bdi></a>` : html`<bdi>${children}</bdi>`;

/** Says so if the name is in a language that the reader did not ask for. */
export function Name({ id }) {
  const { language } = captionOf(id);
  return html`<bdi>${nameOf(id)}</bdi>${language && html`<sup title=${languageName(language)}>${language}</sup>`}`;
}

export const EntityLink = ({ id }) => html`<a href=${link(id)} title=${id}><${Name} id=${id} /></a>`;

export const joined = (members, separator = ", ") => members.map((member, index) => [index > 0 && separator, member]);
