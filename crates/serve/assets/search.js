// Search as you type: a combobox over /v1/search.

import { $, ENTITY_ID, counted, element, getJson, info, latestOnly, terms, text } from "./common.js";

const [query, list, site, status] = ["#query", "#hits", "#site", "#search-status"].map((selector) => $(selector));
const nextSearch = latestOnly();
let [hits, active, searching] = [[], 0, Promise.resolve()];

function showHits(found, message = "") {
  hits = found;
  const option = (hit, index) =>
    element("li", { id: `hit-${index}`, role: "option", onclick: () => open(hit) },
      text(hit.title), element("small", {}, hit.sitelinks ? `${hit.id} · ${counted(hit.sitelinks, "sitelink")}` : "Open this entity"));
  list.replaceChildren(...hits.map(option));
  list.hidden = !hits.length;
  query.setAttribute("aria-expanded", hits.length > 0);
  status.textContent = message;
  activate(0);
}

function activate(index) {
  active = (index + hits.length) % hits.length;
  for (const [at, option] of [...list.children].entries()) option.setAttribute("aria-selected", at === active);
  if (hits.length) query.setAttribute("aria-activedescendant", `hit-${active}`);
  else query.removeAttribute("aria-activedescendant");
}

function close() {
  nextSearch();
  showHits([]);
}

function open(hit) {
  close();
  query.value = "";
  location.hash = hit.id;
}

/** The entity that was typed as an id or pasted as an address, then the titles. */
async function find(typed, signal) {
  const id = typed.trim().toUpperCase();
  if (/^(https?:\/\/.+\/.|wd:)/i.test(id)) {
    return (await getJson("resolve", { key: typed.trim() }, signal)).answers.map((id) => ({ id, title: id }));
  }
  const titles = site.value ? (await getJson("search", { site: site.value, q: typed, limit: 8 }, signal)).results : [];
  return ENTITY_ID.test(id) ? [{ id, title: id }, ...titles] : titles;
}

async function search() {
  if (!query.value.trim()) return close();
  const signal = nextSearch();
  try {
    const found = await find(query.value, signal);
    showHits(found, found.length ? "" : site.value ? `Nothing on ${site.value} starts like that.` : "Type an id like Q42.");
    // Descriptions only help, so the hits do not wait for them.
    terms(found.map((hit) => hit.id), "description", signal).then((descriptions) => {
      for (const [index, { id }] of found.entries()) {
        if (descriptions.has(id)) $("small", list.children[index]).prepend(text(descriptions.get(id)), " · ");
      }
    }, () => {});
  } catch (error) {
    if (!signal.aborted) showHits([], error.message);
  }
}

async function onKey(event) {
  if (event.isComposing) return;
  if (event.key === "Escape") close();
  if (!["ArrowDown", "ArrowUp", "Enter"].includes(event.key)) return;
  event.preventDefault();
  // A quick typist's key is meant for the hits of all that they typed.
  await searching;
  if (!hits.length) searching = search();
  else if (event.key === "Enter") open(hits[active]);
  else activate(active + (event.key === "ArrowDown" ? 1 : -1));
}

export function setUpSearch() {
  const sites = info.store?.sites ?? [];
  const first = sites.find(({ id }) => id === "enwiki") ?? sites.toSorted((a, b) => b.titles - a.titles)[0];
  site.append(...sites.map(({ id }) => id).sort().map((id) => element("option", {}, id)));
  site.value = first?.id;
  site.hidden = !first;
  query.addEventListener("input", () => (searching = search()));
  query.addEventListener("keydown", onKey);
  query.addEventListener("blur", close);
  site.addEventListener("change", () => {
    if (!query.value) return;
    query.focus();
    searching = search();
  });
  // Pressing a hit must not take the focus, which would close the list before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  $("#search").addEventListener("submit", (event) => event.preventDefault());
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    query.focus();
  });
}
