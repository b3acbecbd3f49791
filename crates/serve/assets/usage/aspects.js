// What a page does with an entity, in words: "shows its English label" for `L.en`.

import { nameOf } from "../lib/captions.js";
import { capitalised, languageName } from "../lib/words.js";

const TERMS = { L: ["label", "labels"], D: ["description", "descriptions"], A: ["aliases", "aliases"] };

const FIXED = {
  S: "uses its links to other wikis",
  T: "links to its article on this wiki",
  O: "depends on whether it exists or was merged",
  X: "uses everything about it",
};

function inWords(aspect) {
  const [, code, detail] = aspect.match(/^([^.]*)\.?(.*)/);
  if (TERMS[code]) {
    const [one, all] = TERMS[code];
    if (detail === "mul") return `shows its ${one} for all languages`;
    return detail ? `shows its ${languageName(detail)} ${one}` : `shows its ${all} in any language`;
  }
  if (code !== "C" && code !== "CQR") return FIXED[code] ?? aspect;
  return `shows ${detail ? `its ${nameOf(detail)}` : "any of its statements"}${code === "CQR" ? " with qualifiers and sources" : ""}`;
}

export const aspectsInWords = (aspects) => capitalised(aspects.map(inWords).join("; "));
