// Describes live values as plain data. No getter is called, so none of the project's code runs.
"use strict";

const { createHash } = require("node:crypto");
const { types } = require("node:util");

const { stringify } = JSON;
const MOST_PARTS = 120;
const MOST_LEVELS = 5;
const MOST_ITEMS = 10;
const MOST_NAMES = 40;
const MOST_LETTERS = 100;
const MOST_LISTED = 3000;

/** @param {unknown} value @returns {value is Record<string, any>} */
const isObject = (value) => typeof value === "object" && value !== null;
/** @param {any} value */
const isMock = (value) => typeof value === "function" && value._isMockFunction === true;
/** @param {Record<string, any>} value */
const isElement = (value) => Object.hasOwn(value, "$$typeof") && Object.hasOwn(value, "props");
/** @param {Record<string, any>} value */
const isInAPage = (value) => !types.isProxy(value) && "nodeType" in value && "cloneNode" in value;
/**
 * A status of 2xx says only that nothing went wrong.
 * @param {string} name @param {unknown} value
 */
const isSuccess = (name, value) =>
  /^\.?(status|statusCode)$/.test(name) && typeof value === "number" && value >= 200 && value < 300;

/** @type {WeakMap<object, number>} */
const identities = new WeakMap();
let objectsSeen = 0;

/** @param {object} value */
function identityOf(value) {
  if (!identities.has(value)) identities.set(value, ++objectsSeen);
  return identities.get(value);
}

/**
 * No part of a long text is kept, since nobody could recognise half a secret.
 * @param {string} text
 */
function short(text) {
  if (text.length <= MOST_LETTERS) return text;
  return `<a long text>\0${createHash("sha1").update(text).digest("hex").slice(0, 8)}`;
}

/**
 * Its kind, its text, and whether other values have its type and its truthiness.
 * @param {any} value @returns {[string, string, boolean]}
 */
function headOf(value) {
  const type = typeof value;
  if (value === null || value === undefined) return ["None", String(value), false];
  if (type === "function") return [type, "", true];
  if (type === "string") return [type, short(stringify(value)), value !== ""];
  if (type !== "object") return [type, String(value), type !== "boolean" && Boolean(value)];
  if (types.isProxy(value)) return ["object", "Proxy", true];
  if (isInAPage(value)) return ["markup", short(value.outerHTML ?? value.textContent ?? ""), true];
  if (types.isDate(value)) return ["Date", String(value.toJSON()), true];
  if (types.isRegExp(value)) return ["RegExp", short(String(value)), true];
  if (ArrayBuffer.isView(value)) return ["bytes", short(String(value)), value.byteLength > 0];
  const size = Array.isArray(value) ? value.length : isCollection(value) ? value.size : -1;
  if (size >= 0) return [nameOf(value), `${size} item${size === 1 ? "" : "s"}`, size > 0];
  if (nameOf(value) !== "Object") return ["object", nameOf(value), true];
  const isFull = Reflect.ownKeys(value).length > 0;
  return ["Object", isFull ? "{…}" : "{}", isFull];
}

/** @param {object} value @returns {value is Map<any, any> | Set<any>} */
const isCollection = (value) => types.isMap(value) || types.isSet(value);
/** @param {object} value */
const nameOf = (value) => String(Object.getPrototypeOf(value)?.constructor?.name ?? "Object");

/**
 * Its items or its stored properties, by their labels.
 * @param {unknown} value @returns {[string, any][]}
 */
function partsOf(value) {
  if (!isObject(value) || types.isProxy(value) || isInAPage(value) || ArrayBuffer.isView(value)) {
    return [];
  }
  if (Array.isArray(value) || isCollection(value)) {
    return Array.from(value, (item, index) => [`[${index}]`, item]);
  }
  if (isElement(value)) return [[".props", value.props]];
  const names = [...(types.isNativeError(value) ? ["message"] : []), ...Object.keys(value)];
  return names.map((name) => [`.${name}`, Object.getOwnPropertyDescriptor(value, name)?.value]);
}

/** @param {unknown} value @param {string} label @returns {import("./protocol").Description} */
function nodeOf(value, label) {
  try {
    const [kind, text, isFull] = headOf(value);
    return [kind, text, isSuccess(label, value) ? "success" : isFull ? "full" : "lone", {}, false];
  } catch {
    return ["object", "", "full", {}, false]; // It only looks like what we took it for.
  }
}

/** The value within a fixed budget, the shallow parts first. @param {unknown} value */
function describe(value) {
  const root = nodeOf(value, "");
  const waiting = [{ node: root, holder: value, level: 1 }];
  let left = MOST_PARTS;
  for (const { node, holder, level } of waiting) {
    const all = partsOf(holder);
    const isList = all[0]?.[0] === "[0]";
    const parts = all.slice(0, isList ? MOST_ITEMS : MOST_NAMES);
    // A shorter list has lost no part. Its length is its value.
    node[4] = node[0].toLowerCase() === "object" && parts.length === all.length;
    for (const [label, part] of parts) {
      node[3][label] = nodeOf(part, label);
      if (level < MOST_LEVELS) {
        waiting.push({ node: node[3][label], holder: part, level: level + 1 });
      }
    }
    if ((left -= parts.length) <= 0) break;
  }
  return root;
}

/** The value as one might type it, such as `[4, 4]`. @param {unknown} value @returns {string} */
function brief(value, levels = 2) {
  const [kind, text] = nodeOf(value, "");
  if (kind !== "Array" && kind !== "Object") {
    return kind === "object" || !text ? `<${text || kind}>` : text;
  }
  const parts = partsOf(value);
  const nameFor = (/** @type {string} */ label) => (kind === "Array" ? "" : `${label.slice(1)}: `);
  const shown = parts
    .slice(0, levels ? MOST_ITEMS : 0)
    .map(([label, part]) => nameFor(label) + brief(part, levels - 1));
  const inside = [...shown, ...(shown.length < parts.length ? ["…"] : [])].join(", ");
  return kind === "Array" ? `[${inside}]` : `{${inside}}`;
}

/** Every plain value in these, for a criterion that states some. @param {unknown[]} values */
function listed(values) {
  /** @type {Record<"texts" | "numbers" | "lengths" | "names", unknown[]>} */
  const found = { texts: [], numbers: [], lengths: [], names: [] };
  const waiting = new Set(values);
  let left = MOST_LISTED;
  for (const value of waiting) {
    if (left-- === 0) break;
    if (typeof value === "string") found.texts.push(value);
    if (typeof value === "string" || Array.isArray(value)) found.lengths.push(value.length);
    if (typeof value === "bigint" || Number.isFinite(value)) found.numbers.push(String(value));
    if (typeof value === "function") found.names.push(String(value.name));
    if (!isObject(value) || types.isProxy(value)) continue;
    found.names.push(nameOf(value));
    if (isInAPage(value)) found.texts.push(String(value.outerHTML), String(value.textContent));
    if (types.isDate(value)) found.texts.push(String(value.toJSON()));
    for (const [label, part] of partsOf(value)) {
      if (label.startsWith(".")) found.names.push(label.slice(1));
      waiting.add(part);
    }
  }
  return { ...found, cut: left < 0 };
}

module.exports = {
  brief,
  describe,
  identityOf,
  isElement,
  isInAPage,
  isMock,
  isObject,
  isSuccess,
  listed,
};
