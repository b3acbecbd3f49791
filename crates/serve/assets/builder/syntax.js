// The part of the column language that the controls can show, taken apart and put together again.
// The text is what counts: whatever does not parse here is kept as it is, and only the server judges it.

const STEP = /([./]?)(\^?)(P[1-9]\d*)(\+?)(?:\[value=(Q[1-9]\d*)\])?/g;
const STEPS = String.raw`\^?P[1-9]\d*\+?(?:\[value=Q[1-9]\d*\])?(?:[./]P[1-9]\d*\+?)*`;
const PART = String.raw`(?:\.km\([^()]*\)|\.[a-z_]+)*`;
const FIELD = String.raw`[a-z][a-z_]+(?:@[a-z0-9-]+|\.[a-z]+)?`;
const ENDING = String.raw`(?::(?:all|one|latest|first|at\([^()]*\)))*`;
const ITEMS = String.raw`Q[1-9]\d*(?:\s*,\s*Q[1-9]\d*)*`;

const PATH = new RegExp(String.raw`^(count\()?(?:(${STEPS})(${PART})(${ENDING})|(${FIELD}))(\))?$`);
const CLASS = new RegExp(String.raw`^(not\s+)?class\s+(${ITEMS})$`);
const CLASS_OF_VALUE = new RegExp(String.raw`^(not\s+)?(${STEPS})\[class (${ITEMS}|\?)\](${ENDING})$`);
const TEST = new RegExp(String.raw`^(not\s+)?((?:count\()?(?:${STEPS}${PART}${ENDING}|${FIELD})\)?)` +
  String.raw`(?:\s*(!=|<=|>=|=|<|>)\s*("(?:[^"\\]|\\.)*"|[^\s"'()]+)|\s+in\s*\((${ITEMS})\)|\s+(is unknown|is none))?$`);

/** Stands for the value of a test that has none yet. Such a condition is in the address, but not in the request. */
const NO_VALUE = "?";

const items = (list) => (list === NO_VALUE ? [] : list.split(/\s*,\s*/));

export const pathOf = (id, more = {}) => ({ steps: [{ id }], part: "", ending: "", ...more });

/** Either `{field}`, such as a label or an article, or `{steps, part, ending, isCounted}`. */
export function parsePath(text) {
  const [, count, steps, part, ending, field, bracket] = text.match(PATH) ?? [];
  if (Boolean(count) !== Boolean(bracket)) return null;
  if (!steps) return field && !count ? { field } : null;
  const step = ([, join, reversed, id, repeated, only]) => ({ id, only, isQualifier: join === "/", isReversed: Boolean(reversed), isRepeated: Boolean(repeated) });
  return { steps: [...steps.matchAll(STEP)].map(step), part, ending, isCounted: Boolean(count) };
}

export function spellPath({ field, steps, part, ending, isCounted }) {
  if (field) return field;
  const spell = ({ id, only, isQualifier, isReversed, isRepeated }, index) =>
    [index > 0 && (isQualifier ? "/" : "."), isReversed && "^", id, isRepeated && "+", only && `[value=${only}]`].filter(Boolean).join("");
  const text = steps.map(spell).join("") + part + ending;
  return isCounted ? `count(${text})` : text;
}

/** Each is `{name, text, path}`. The list is cut at the commas outside brackets and quotes. */
export function parseColumns(list) {
  const [pieces, marks] = [[""], list.matchAll(/(?<=[=<>(,]\s*)(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|./gs)];
  let depth = 0;
  for (const [mark] of marks) {
    depth += { "(": 1, "[": 1, ")": -1, "]": -1 }[mark] ?? 0;
    if (mark === "," && depth <= 0) pieces.push("");
    else pieces[pieces.length - 1] += mark;
  }
  return pieces.filter((piece) => piece.trim()).map((piece) => {
    const [, name = "", text] = piece.trimStart().match(/^(?:([^=[]*)=)?(.*)/s);
    return { name, text: text.trim(), path: parsePath(text.trim()) };
  });
}

export const spellColumns = (columns) =>
  columns.map(({ name, text, path }) => (name.trim() ? `${name}=` : "") + (path ? spellPath(path) : text)).join();

/** The header that the table gives a column. */
export const headerOf = ({ name, text, path }) => name.trim() || (path ? spellPath({ ...path, ending: path.isCounted ? path.ending : "" }) : text);

/** `{path, test, values}`, where a test is an operator such as `>`, perhaps after `not`. A test of the class has no path. */
export function parseCondition(text) {
  const condition = (negation, path, operator, values) => ({ path, test: `${negation ? "not " : ""}${operator}`, values });
  const [ofClass, ofValue, other] = [CLASS, CLASS_OF_VALUE, TEST].map((pattern) => text.trim().match(pattern));
  if (ofClass) return condition(ofClass[1], null, "class", items(ofClass[2]));
  if (ofValue) return condition(ofValue[1], parsePath(ofValue[2] + ofValue[4]), "class", items(ofValue[3]));
  const path = other && parsePath(other[2]);
  if (!path) return null;
  const [, negation, , operator, value, list, state] = other;
  if (list) return condition(negation, path, "=", items(list));
  if (!operator) return condition(negation, path, state ?? "present", []);
  if (value === NO_VALUE) return condition(negation, path, operator, []);
  return condition(negation, path, operator, [value.startsWith('"') ? value.slice(1, -1).replace(/\\(.)/g, "$1") : value]);
}

export const takesValue = (test) => !/present|is /.test(test);

export const isWaiting = (condition) => Boolean(condition) && takesValue(condition.test) && !condition.values.length;

export function spellCondition({ path, test, values }) {
  const [, negation = "", operator] = test.match(/^(not )?(.*)/);
  if (operator === "class") {
    return negation + (path ? `${spellPath({ ...path, part: "", ending: "" })}[class ${values.join(", ") || NO_VALUE}]${path.ending}` : `class ${values.join(", ")}`);
  }
  const start = negation + spellPath(path);
  if (!takesValue(test)) return operator === "present" ? start : `${start} ${operator}`;
  if (!values.length) return start + operator + NO_VALUE;
  if (values.length > 1) return `${start} in (${values.join(", ")})`;
  return start + operator + (/^[\p{L}\p{N}.+-]+$/u.test(values[0]) ? values[0] : `"${values[0].replace(/["\\]/g, "\\$&")}"`);
}
