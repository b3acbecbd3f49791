// One statement: its value, when it held, its other qualifiers and its references.

import { captionOf } from "../lib/captions.js";
import { dateInWords } from "../lib/dates.js";
import { html } from "../lib/view.js";
import { amount, counted, languageName } from "../lib/words.js";
import { Fold } from "../parts/controls.js";
import { EntityLink, OutsideLink, Tag, Text, joined } from "../parts/text.js";
import { END, POINT, START, timeOf } from "./standing.js";

const EARTH = "Q2";
const MOST_QUALIFIERS = 2;

/** Qualifiers that are for editors: the reasons for a rank, and where a statement is treated or supported. */
const EDITORIAL = ["P7452", "P2241", "P805", "P3680", "P1810"];

const FILE = /^https?:\/\/commons\.wikimedia\.org\/wiki\/Special:FilePath\/(.+)/;

const degrees = (angle, [positive, negative]) => `${Number(Math.abs(angle).toFixed(5))}° ${angle < 0 ? negative : positive}`;

function fileName(url) {
  try {
    return FILE.test(url) ? decodeURIComponent(url.match(FILE)[1]) : url;
  } catch {
    return url;
  }
}

/** Wikibase leaves slashes and colons in an identifier as they are. */
const pageOf = (property, identifier) =>
  captionOf(property).formatter?.replaceAll("$1", () => encodeURIComponent(identifier).replace(/%(2F|3A|2C|40)/g, decodeURIComponent));

function Value({ property, snak }) {
  const { type, value, unit, globe, lower, upper } = snak;
  switch (type) {
    case "entity": return html`<${EntityLink} id=${value} />`;
    case "time": return html`<span title=${value}>${dateInWords(snak)}</span>`;
    case "url": return html`<${OutsideLink} href=${value}>${fileName(value)}<//>`;
    case "text": return html`<${Text}>${value}<//><${Tag}>${languageName(snak.language)}<//>`;
    case "quantity": return [
      amount(value), unit && html` <${EntityLink} id=${unit} />`,
      lower && upper && lower !== upper && html` <small>(${amount(lower)} to ${amount(upper)})</small>`,
    ];
    case "coordinate": return [
      `${degrees(snak.latitude, "NS")}, ${degrees(snak.longitude, "EW")}`, globe && globe !== EARTH && html` on <${EntityLink} id=${globe} />`,
    ];
    case "unknown": return html`<i>unknown</i>`;
    case "none": return html`<i>none</i>`;
    default: return html`<${OutsideLink} href=${pageOf(property, value)}>${value}<//>`;
  }
}

const Snaks = ({ entries }) => entries.length > 0 && html`
  <ul class="snaks">${entries.map(([property, snaks]) => html`
    <li><${EntityLink} id=${property} />: ${joined(snaks.map((snak) => html`<${Value} property=${property} snak=${snak} />`))}</li>`)}
  </ul>`;

/** A lone date goes beside the value. Several of one kind stay among the qualifiers. */
const isInPeriod = ([property, snaks]) => [START, END, POINT].includes(property) && snaks.length === 1 && ["time", "unknown"].includes(snaks[0].type);

function periodOf(statement) {
  const [start, end, point] = [START, END, POINT].map((property) => {
    const time = isInPeriod([property, statement.qualifiers?.[property] ?? []]) && timeOf(statement, property);
    return time && (time.type === "time" ? dateInWords(time) : "an unknown date");
  });
  const span = start && end ? [...new Set([start, end])].join(" to ") : (start && `${statement.isAhead ? "from" : "since"} ${start}`) || (end && `until ${end}`);
  return [point, span].filter(Boolean).join("; ");
}

export function Statement({ property, statement, name, isAlone }) {
  const { standing, rank, qualifiers = {}, references = [] } = statement;
  const period = periodOf(statement);
  const mark = standing === "current" ? rank === "preferred" && !isAlone && rank : standing;
  const others = Object.entries(qualifiers).filter((entry) => !isInPeriod(entry));
  const telling = others.filter(([qualifier]) => !EDITORIAL.includes(qualifier));
  const shown = telling.length > MOST_QUALIFIERS ? [] : telling;
  const folded = others.filter((entry) => !shown.includes(entry));
  const summary = [[folded, "detail"], [references, "source"]].filter(([list]) => list.length).map(([list, thing]) => counted(list.length, thing));
  return html`
    <dd class=${standing}>
      <span class="value"><${Value} property=${property} snak=${statement} /></span>
      ${period && html` <span class="period">${period}</span>`}
      ${mark && html`<${Tag}>${mark}<//>`}
      ${summary.length > 0 && html`${" "}<${Fold} class="references" name=${name} summary=${summary.join(", ")}
        content=${() => [folded, ...references.map(Object.entries)].map((entries) => html`<${Snaks} entries=${entries} />`)} />`}
      <${Snaks} entries=${shown} />
    </dd>`;
}
