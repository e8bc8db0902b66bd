// What mutated code calls while it runs. A mutant that never acts here counts for nothing.
"use strict";

const { types } = require("node:util");

const { isElement, isInAPage, isMock, isObject, isSuccess } = require("./values.cjs");

const MOST_LEVELS = 12;
/** Attributes by which a test finds an element. One that only finds it has checked no value. */
const LOCATORS = /^(key|ref|id|role|type|htmlFor|data-testid)$/;

let sleepers = 0;
let hasActed = false;
let report = () => {};

/** Whether the mutant is to act now, which is noted. It sleeps during the calls that are spared. */
function acts() {
  if (!sleepers && !hasActed) report();
  hasActed ||= !sleepers;
  return !sleepers;
}

/** Turns `Az-9` into `Ba-0`: the same length, case and punctuation. @param {string} text */
function shifted(text) {
  /** @type {Record<string, string>} */
  const wrapped = { z: "a", Z: "A", 9: "0" };
  const next = (/** @type {string} */ letter) => String.fromCharCode(letter.charCodeAt(0) + 1);
  const other = text.replace(/[a-z\d]/gi, (letter) => wrapped[letter] ?? next(letter));
  return other === text ? `${text}X` : other;
}

/**
 * A copy with these properties replaced, even if it is frozen.
 * @param {object} value @param {any[][]} changes
 */
function copyWith(value, changes) {
  const properties = Object.getOwnPropertyDescriptors(value);
  for (const [name, changed] of changes) properties[name] = { ...properties[name], value: changed };
  return changes.length ? Object.create(Object.getPrototypeOf(value), properties) : value;
}

/** @param {object} value @param {(part: any, name: string) => any} change */
function withProperties(value, change) {
  const stored = Object.entries(Object.getOwnPropertyDescriptors(value));
  const changes = stored
    .filter(([name, part]) => "value" in part && (part.enumerable || name === "message"))
    .map(([name, part]) => [name, change(part.value, name), part.value]);
  return copyWith(value, changes.filter(([, changed, was]) => !Object.is(changed, was)));
}

/**
 * Another value of the same type, as truthy where the type allows it. Else the value itself.
 * @param {any} value @param {number} levels @returns {any}
 */
function different(value, levels) {
  const inner = (/** @type {any} */ part) => different(part, levels - 1);
  if (typeof value === "boolean") return !value;
  if (typeof value === "string") return shifted(value);
  if (typeof value === "bigint") return value + (value === -1n ? 2n : 1n);
  if (typeof value === "number") return Number.isFinite(value) ? value + (value === -1 ? 2 : 1) : 1;
  if (!isObject(value) || levels <= 0 || types.isProxy(value) || isInAPage(value)) return value;
  const Kind = Object.getPrototypeOf(value)?.constructor;
  if (types.isDate(value)) return new Kind(value.getTime() + 24 * 60 * 60 * 1000);
  if (types.isTypedArray(value)) return Kind.from(value, inner);
  if (types.isMap(value)) {
    return new Kind(value.size ? [...value].map(([k, v]) => [k, inner(v)]) : [["X", "X"]]);
  }
  if (types.isSet(value)) return new Kind(value.size ? [...value].map(inner) : ["X"]);
  if (Array.isArray(value)) {
    const items = value.map(inner);
    if (items.some((item, index) => !Object.is(item, value[index]))) return items;
    return levels === MOST_LEVELS ? value.concat(value.length ? value.slice(-1) : ["X"]) : value;
  }
  if (isElement(value)) {
    const props = withProperties(value.props, (part, name) =>
      LOCATORS.test(name) ? part : inner(part),
    );
    return props === value.props ? value : copyWith(value, [["props", props]]);
  }
  // A test that reads the status first would fail there, and never get to the other values.
  return withProperties(value, (part, name) => (isSuccess(name, part) ? part : inner(part)));
}

/**
 * The changed value, if it is another one and the mutant is awake.
 * @param {any} value @param {any} changed
 */
const swapped = (value, changed) => (!Object.is(changed, value) && acts() ? changed : value);

/**
 * A function gives other results, and a promise another value.
 * @param {any} value @returns {any}
 */
function another(value) {
  if (sleepers || isMock(value)) return value;
  if (types.isPromise(value)) return value.then(another);
  if (typeof value === "function") {
    return new Proxy(value, { apply: (...call) => another(Reflect.apply(...call)) });
  }
  const changed = different(value, MOST_LEVELS);
  if (changed !== value || !isObject(value) || types.isProxy(value) || isInAPage(value)) {
    return swapped(value, changed);
  }
  // It may hold nothing but functions, as a store does.
  return withProperties(value, (part) => (typeof part === "function" ? another(part) : part));
}

/**
 * Far larger, out of order, or copied, for a test of size, order or identity.
 * @param {any} value @returns {any}
 */
function distorted(value) {
  if (types.isPromise(value)) return value.then(distorted);
  if (value === null || value === undefined) return swapped(value, false);
  if (typeof value === "number") return swapped(value, 100 * value || 100);
  if (typeof value === "function") return swapped(value, new Proxy(value, {}));
  if (typeof value === "string") {
    return swapped(value, [...value].toReversed().join("") + value.slice(0, 1));
  }
  if (Array.isArray(value)) {
    return swapped(value, value.slice().reverse().concat(value.slice(0, 1)));
  }
  const isPlain = isObject(value) && Object.getPrototypeOf(value)?.constructor?.name === "Object";
  return isPlain && !isElement(value) ? swapped(value, { ...value, X: "X" }) : value;
}

module.exports = {
  /** @param {() => void} noteActing */
  offered(noteActing) {
    report = noteActing;
    return {
      acts,
      another,
      distorted,
      kept: (/** @type {unknown} */ value) => value,
      reached: (/** @type {unknown} */ value) => (acts(), value),
      not: (/** @type {unknown} */ value) => (acts() ? !value : value),
      either: (/** @type {unknown} */ broken, /** @type {unknown} */ real) =>
        acts() ? broken : real,
      unmatched: (/** @type {RegExp} */ real) => (acts() ? new RegExp("(?!)", real.flags) : real),
    };
  },

  /** Puts the mutant to sleep, and returns what wakes it. */
  sleep() {
    sleepers++;
    return () => (sleepers = Math.max(sleepers - 1, 0));
  },

  wake: () => (sleepers = 0),
  reset: () => (hasActed = false),
};
