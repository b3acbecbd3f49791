// The names that stand in for ids. Most answers bring theirs along.

import { server } from "./server.js";

export const ENTITY_ID = /^([QPLEM][1-9]\d*|L[1-9]\d*-[FS][1-9]\d*)$/;

const known = new Map();

/** With `asked`, the captions are whole, and those of these ids that are missing do not exist. */
export function remember(captions = {}, asked = []) {
  const [chain, whole] = [server.chain.join(), new Set(asked)];
  for (const id of [...asked, ...Object.keys(captions)]) {
    const before = known.get(id)?.chain === chain ? known.get(id) : {};
    known.set(id, { description: before.description, instances: before.instances, ...captions[id], chain, isWhole: before.isWhole || whole.has(id) });
  }
}

export const captionOf = (id) => known.get(id) ?? {};

export const nameOf = (id) => captionOf(id).label ?? id;

export const isMissing = (id) => captionOf(id).chain !== server.chain.join() || !captionOf(id).isWhole;

export const idsIn = (text) => text.toUpperCase().match(/\b[QPL][1-9]\d{0,8}\b/g) ?? [];
