// The page's whole state is its address: `#PLACE?name=value&…`.

import { Observed } from "./view.js";

/** These go along to every other place. */
const CARRIED = ["lang", "wiki"];

const LANGUAGE = /^[a-z]{2,3}(-[a-z0-9]+)*$/;

/** Lists become repeated parameters, and what is empty is left out. */
export function queryOf(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((member) => [name, member]));
  return new URLSearchParams(pairs.filter(([, value]) => value || value === 0));
}

function spelled(place, params) {
  const query = String(params).replace(/%(2C|3A|2F|40)/g, decodeURIComponent);
  return `#${place}${query && "?"}${query}`;
}

function read(language) {
  const [, place, query] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  const params = new URLSearchParams(query);
  const anchor = params.get("at");
  const lang = [params.get("lang")?.toLowerCase().split(",")[0], language].find((tag) => LANGUAGE.test(tag ?? ""));
  params.delete("at");
  if (lang) params.set("lang", lang);
  else params.delete("lang");
  return { place, params, anchor };
}

export const address = new Observed(read());

export const param = (name) => address.value.params.get(name) ?? "";

export const params = (name) => address.value.params.getAll(name);

export const link = (place, values = {}) =>
  spelled(place, queryOf({ ...values, ...Object.fromEntries(CARRIED.map((name) => [name, values[name] ?? param(name)])) }));

let writing;

/** `anchor` is the part of the page at the top of the window. */
export function write({ isStep = false, state = history.state, anchor } = {}) {
  const { place, params } = address.value;
  clearTimeout(writing);
  try {
    history[isStep ? "pushState" : "replaceState"](state, "", spelled(place, new URLSearchParams([...params, ...queryOf({ at: anchor })])));
  } catch {
    // Safari refuses changes that come in quick succession.
    writing = setTimeout(write, 1000);
  }
}

function update(values, how) {
  const params = new URLSearchParams(address.value.params);
  for (const [name, value] of Object.entries(values)) {
    params.delete(name);
    // A member of a list may be empty while it is being typed.
    for (const member of Array.isArray(value) ? value : [value].filter(Boolean)) params.append(name, member);
  }
  address.set({ place: address.value.place, params, isTyped: how.isTyped });
  write(how);
}

/** A change that Back undoes. */
export const step = (values) => update(values, { isStep: true });

/** A change that is too small for the history. */
export const adjust = (values) => update(values, {});

/** A change by one key, which more may follow at once. */
export const type = (values) => update(values, { isTyped: true });

addEventListener("hashchange", () => {
  address.set(read(param("lang")));
  write({ anchor: address.value.anchor });
});
