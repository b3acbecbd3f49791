// One entity: its statements with labels in place of ids, its articles, and the pages that use it.

import { ENTITY_ID, counted, element, entityLink, getJson, info, languages, outsideLink, terms, text } from "./common.js";

const EARTH = "Q2";
const SHOWN_AT_FIRST = 8;
const ASPECTS = {
  S: "sitelinks", T: "title", L: "label", D: "description", A: "aliases", C: "statements", CQR: "statements with details",
  O: "other data", X: "everything",
};

/** Every id in an entity, as a key or as a value. */
function idsIn(value, ids = new Set()) {
  if (typeof value === "string" && ENTITY_ID.test(value)) ids.add(value);
  if (value && typeof value === "object") for (const part of Object.entries(value).flat()) idsIn(part, ids);
  return ids;
}

function inLanguage(byLanguage = {}) {
  const [first, ...rest] = languages();
  return [first, "mul", ...rest].map((tag) => byLanguage[tag]).find(Boolean);
}

const tag = (...content) => element("span", { class: "tag" }, content);

function snakValue(snak, link) {
  switch (snak.type) {
    case "entity": return link(snak.value);
    case "url": return outsideLink(snak.value, snak.value);
    case "text": return [text(snak.value), tag(snak.language)];
    case "quantity": return [snak.value, snak.unit && [" ", link(snak.unit)]];
    case "coordinate": return [`${snak.latitude}, ${snak.longitude}`, snak.globe !== EARTH && [" on ", link(snak.globe)]];
    case "unknown": return element("i", {}, "unknown value");
    case "none": return element("i", {}, "no value");
    default: return text(snak.value);
  }
}

function snakList(byProperty, link) {
  const rows = Object.entries(byProperty).flatMap(([property, snaks]) =>
    snaks.map((snak) => element("li", {}, link(property), ": ", snakValue(snak, link))));
  return element("ul", { class: "snaks" }, rows);
}

function statementList(claims, link) {
  const statement = ({ rank = "normal", qualifiers, references, ...snak }) =>
    element("dd", { class: rank },
      element("span", {}, snakValue(snak, link)), rank !== "normal" && tag(rank),
      qualifiers && snakList(qualifiers, link),
      references && element("details", {},
        element("summary", {}, counted(references.length, "reference")), references.map((one) => snakList(one, link))));
  return element("dl", {}, Object.entries(claims).map(([property, statements]) =>
    element("div", {}, element("dt", {}, link(property)), statements.map(statement))));
}

function articles(sitelinks, labels) {
  const own = languages().map((tag) => `${tag.replaceAll("-", "_")}wiki`);
  const place = ([site, { url }]) => (own.includes(site) ? own.indexOf(site) : own.length + !url.includes(".wikipedia.org/"));
  const rows = Object.entries(sitelinks).sort((a, b) => place(a) - place(b)).map(([site, { title, url, badges }]) =>
    element("li", {}, element("small", {}, site), " ", outsideLink(url, title), badges.map((id) => tag(text(labels.get(id) ?? id)))));
  const rest = rows.slice(SHOWN_AT_FIRST);
  return element("section", { id: "articles" },
    element("h2", {}, "Articles"),
    rows.length ? element("ul", {}, rows.slice(0, SHOWN_AT_FIRST)) : element("p", { class: "quiet" }, "No wiki has an article on it."),
    rest.length > 0 && element("details", {}, element("summary", {}, `${rest.length} more`), element("ul", {}, rest)));
}

function wikiUsage(id, { wiki, pages, aspects }, labels, isOpen) {
  const list = element("ul");
  const more = element("button", { class: "more", hidden: "", onclick: () => load() }, "More pages");
  let listing;
  async function load() {
    const current = listing;
    more.disabled = true;
    try {
      const { rows, next } = await getJson(`entities/${id}/usage`, { wiki, aspect: current.aspect, from: current.next, limit: 25 });
      if (current !== listing) return;
      for (const { page, title, aspect } of rows) {
        if (page !== current.page) list.append(element("li", {}, text(title ?? `Page ${page}`)));
        current.page = page;
        list.lastChild.append(" ", tag(aspect));
      }
      [current.next, more.hidden, more.disabled] = [next, !next, false];
    } catch (error) {
      list.append(element("li", { class: "error" }, error.message));
    }
  }
  function choose(button) {
    for (const other of buttons) other.setAttribute("aria-pressed", other === button);
    listing = { aspect: button.value, next: "" };
    list.replaceChildren();
    load();
  }
  const choice = (value, name) => element("button", { value, title: value, onclick: (event) => choose(event.currentTarget) }, name);
  const buttons = [choice("", "all"), ...Object.entries(aspects).map(([aspect, count]) => {
    const [code, detail] = aspect.split(".");
    const name = labels.get(detail) ?? [ASPECTS[code] ?? code, detail].filter(Boolean).join(" ");
    return choice(aspect, [text(name), ` · ${count.toLocaleString("en")}`]);
  })];
  return element("details", { ontoggle: () => listing ?? choose(buttons[0]), ...(isOpen && { open: "" }) },
    element("summary", {}, wiki, " ", element("small", {}, counted(pages, "page"))),
    element("div", { class: "aspects", role: "group", "aria-label": "Aspect" }, buttons), list, more);
}

function usageSection(id, wikis, labels) {
  const busiestFirst = wikis.toSorted((a, b) => b.pages - a.pages);
  return element("section", { id: "usage" },
    element("h2", {}, "Used by"),
    wikis.length ? busiestFirst.map((wiki, index) => wikiUsage(id, wiki, labels, index === 0)) : element("p", { class: "quiet" }, "No page uses it."));
}

const nameOf = (entity) => inLanguage(entity.labels ?? entity.glosses) ?? Object.values(entity.lemmas ?? entity.representations ?? entity.glosses ?? {})[0];

export async function entityView(typed, signal) {
  // Pages can use an entity that the store lacks.
  const orAbsent = (error) => (info.wikis && [404, 422].includes(error.status) ? { id: typed.toUpperCase(), absent: error.message } : Promise.reject(error));
  const entity = await getJson(`entities/${encodeURIComponent(typed)}`, { lang: languages() }, signal).catch(orAbsent);
  const usage = info.wikis && (await getJson(`entities/${entity.id}/aspects`, {}, signal)).wikis;
  const usedProperties = (usage ?? []).flatMap((wiki) => Object.keys(wiki.aspects).map((aspect) => aspect.split(".")[1]));
  const labels = await terms(idsIn([entity, usedProperties]), "label", signal);
  const link = (id) => entityLink(id, labels.get(id));

  const [name, description, aliases] = [nameOf(entity), inLanguage(entity.descriptions), inLanguage(entity.aliases)];
  const parts = (title, members = []) => members.length > 0 && [
    element("h2", {}, title), element("ul", {}, members.map((part) => element("li", {}, entityLink(part.id, nameOf(part)))))];
  return element("article", {},
    element("h1", {}, text(name ?? entity.id), name && [" ", element("small", {}, entity.id)]),
    description && element("p", {}, text(description)),
    aliases && element("p", { class: "quiet" }, "Also: ", aliases.map((alias, index) => [index > 0 && " · ", text(alias)])),
    entity.language && element("p", {}, link(entity.language), entity.lexical_category && [", ", link(entity.lexical_category)]),
    entity.datatype && element("p", { class: "quiet" }, `Datatype: ${entity.datatype}`),
    entity.redirected_from && element("p", { class: "quiet" }, `${entity.redirected_from} was merged into it.`),
    entity.absent && info.store && element("p", { class: "error" }, entity.absent),
    element("div", { class: entity.claims ? "columns" : "" },
      element("aside", {}, entity.sitelinks && articles(entity.sitelinks, labels), usage && usageSection(entity.id, usage, labels)),
      entity.claims && element("section", {},
        parts("Forms", entity.forms), parts("Senses", entity.senses), element("h2", {}, "Statements"),
        Object.keys(entity.claims).length ? statementList(entity.claims, link) : element("p", { class: "quiet" }, "It has none."))));
}
