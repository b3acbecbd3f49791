// Numbers, languages and sites as people say them.

const NUMBERS = new Intl.NumberFormat("en");
const LANGUAGES = new Intl.DisplayNames("en", { type: "language", languageDisplay: "standard" });

const SPECIAL_SITES = {
  commonswiki: "Wikimedia Commons", specieswiki: "Wikispecies", wikidatawiki: "Wikidata", metawiki: "Meta-Wiki",
  mediawikiwiki: "MediaWiki.org", simplewiki: "Simple English Wikipedia", sourceswiki: "Multilingual Wikisource",
};

export const number = (count) => NUMBERS.format(count);

export const counted = (count, one, several = `${one}s`) => `${number(count)} ${count === 1 ? one : several}`;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** A decimal with commas between its thousands. It stays text, so no digit is lost. */
export const amount = (text) => text.replace(/^(-?)(\d{5,})/, (_, sign, digits) => sign + number(BigInt(digits)));

/** It never rounds to 0% or to 100%. */
export const percent = (share) => (share < 0.01 ? "<1%" : `${share < 1 ? Math.min(99, Math.round(share * 100)) : 100}%`);

export function duration(seconds) {
  const [size, unit] = [[86400, "day"], [3600, "hour"], [60, "minute"]].find(([size]) => seconds >= 2 * size) ?? [1, "second"];
  return counted(Math.floor(seconds / size), unit);
}

export function languageName(tag) {
  try {
    return LANGUAGES.of(tag);
  } catch {
    // Some of Wikimedia's codes are not valid elsewhere.
    return tag;
  }
}

/** "German Wikivoyage" for `dewikivoyage`. */
export function siteName(id) {
  if (Object.hasOwn(SPECIAL_SITES, id)) return SPECIAL_SITES[id];
  const [, code, family] = id.match(/^([a-z]{2,3}(?:_[a-z_]+?)?)(wiki(?:books|news|quote|source|versity|voyage)?|wiktionary)$/) ?? [];
  // A code of several parts would be read as a region or a script.
  const language = code && !code.includes("_") && languageName(code);
  return language && language !== code ? `${language} ${family === "wiki" ? "Wikipedia" : capitalised(family)}` : id;
}
