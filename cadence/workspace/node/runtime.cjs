// What instrumented code calls, as `globalThis.__cadence`. It records each test's lines and calls.
"use strict";

// Tests may mock these, or fake the clock.
const { closeSync, existsSync, openSync, readFileSync, writeSync } = require("node:fs");
const { join, relative } = require("node:path");
const { isPromise } = require("node:util").types;
const { threadId } = require("node:worker_threads");
const { stringify } = JSON;
const clock = process.hrtime.bigint;

const faults = require("./faults.cjs");
const { brief, describe, identityOf, isMock, isObject, listed } = require("./values.cjs");

const MOST_AT_ONE_PLACE = 8;
const MOST_IN_A_TEST = 300;
const HITS_BETWEEN_LOOKS_AT_THE_CLOCK = 2 ** 16;
const MOCKS = "calls_on_mocks";

const now = () => Number(clock()) / 1e9;

/** @param {string} name */
function read(name) {
  const file = join(process.env.CADENCE_NODE ?? "", name);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

/** What has been seen of one test, or of what its file ran outside any test. */
class Facts {
  /** @type {Record<string, Set<number>>} */
  lines = {};
  /** @type {any[]} */
  calls = [];
  /** @type {any[]} */
  sightings = [];
  /** @type {Map<string, number>} */
  counts = new Map();
  /** @type {string[]} */
  spared = [];
  start = now();

  /** A call's name in every run. Empty once there are enough like it. @param {string} site */
  keyFor(site) {
    const count = (this.counts.get(site) ?? 0) + 1;
    this.counts.set(site, count);
    const isEnough = count > MOST_AT_ONE_PLACE || this.calls.length >= MOST_IN_A_TEST;
    return isEnough ? "" : `${site} ${count}`;
  }

  toJSON() {
    const lines = Object.entries(this.lines).map(([version, found]) => [version, [...found]]);
    return { lines: Object.fromEntries(lines), calls: this.calls, sightings: this.sightings };
  }
}

/** @type {import("./protocol").Job | undefined} */
let job;
/** @type {any} The globals of the tests. A child process of theirs has none. */
let world;
let shared = new Facts();
let facts = shared;
let hits = 0;
/** @type {{given: any[], ranProduct: boolean, at?: [string, number]}[]} */
let openCalls = [];
/** @type {unknown[] | undefined} The arguments of the call that is about to be made. */
let given;
/** @type {unknown} */
let lastResult;

/** @param {string} event @param {object} [details] */
function write(event, details) {
  job ??= read("job.json");
  if (!job) return;
  const file = openSync(join(job.journal, `${process.pid}-${threadId}.jsonl`), "a");
  writeSync(file, `${stringify({ event, at: now(), ...details })}\n`);
  closeSync(file);
}

/** @param {string} role @param {string[]} place @param {unknown[]} values */
function sight(role, place, values) {
  if (job?.lists_values) facts.sightings.push({ role, place, ...listed(values) });
}

/** The page as it stands, which is where a component's effects show. */
const page = () => (world.document?.body?.firstChild ? { document: world.document.body } : {});

/** @param {Record<string, unknown>} values */
const describeAll = (values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, describe(value)]));

/**
 * Starts the record of a call, and returns what finishes it.
 * @param {string} key @param {string} name @param {Record<string, unknown>} receiver
 */
function begin(key, name, receiver) {
  /** @type {(typeof openCalls)[number]} */
  const open = { given: [], ranProduct: false };
  /** @type {Record<string, unknown>} */
  const call = { key, name, result: describe(undefined), state: {} };
  const wakes = facts.spared.includes(key) ? faults.sleep() : undefined;
  const outsideTests = facts === shared ? shared : undefined;
  facts.calls.push(call);
  openCalls.push(open);
  given = open.given;

  /** @param {any} outcome @param {boolean} raised */
  return (outcome, raised) => {
    wakes?.();
    openCalls = openCalls.filter((other) => other !== open);
    // Most calls outside a test only define tests, and every test of the file would carry them.
    if (outsideTests && !open.ranProduct) {
      outsideTests.calls = outsideTests.calls.filter((other) => other !== call);
      return;
    }
    const inputs = open.given.map(([value]) => value);
    const shown = open.given.map(([, text]) => text);
    const numbered = Object.fromEntries(inputs.map((value, at) => [`argument ${at + 1}`, value]));
    const involved = { ...numbered, ...receiver, ...page() };
    const state = Object.entries(involved).filter(([, v]) => isObject(v));
    Object.assign(call, {
      shown,
      result: describe(outcome),
      raised: raised
        ? [String(outcome?.name ?? "Error"), String(outcome?.message ?? "")]
        : undefined,
      state: open.ranProduct ? describeAll(Object.fromEntries(state)) : {},
      is_input: inputs.includes(outcome),
      runs_product: open.ranProduct,
      objects: [outcome, ...state.map(([, value]) => value)].filter(isObject).map(identityOf),
      at: open.at,
    });
    lastResult = outcome;
    sight("given", [name, ...shown], inputs);
    sight("got", [name, ...shown], [outcome, ...(open.ranProduct ? state.map(([, v]) => v) : [])]);
  };
}

const runtime = {
  ...faults.offered(() => write("reached")),

  /** @param {unknown} globals */
  openFile(globals) {
    const isNewJob = job?.journal !== (job = read("job.json"))?.journal;
    // Jest runs the project's `setupFiles` before this, and they may have run the product.
    if (isNewJob) faults.reset();
    [world, openCalls] = [globals, []];
    facts = shared = new Facts();
  },

  /** @param {string} file @param {string} titles */
  startTest(file, titles) {
    const { root } = read("settings.json");
    const test = `${relative(root, file)} ${titles.trim().replaceAll(root, "<root>")}`;
    write("start", { test });
    openCalls = [];
    faults.wake();
    facts = new Facts();
    facts.spared = job?.spared[test] ?? [];
  },

  endTest() {
    if (facts !== shared) write("end", { own: facts, shared });
    facts = shared;
    shared.start = now();
  },

  /** A statement is about to run. @param {string} version @param {number} line */
  hit(version, line) {
    const lines = (facts.lines[version] ??= new Set());
    if (!world && !lines.has(line)) write("line", { version, line });
    lines.add(line);
    for (const call of version.startsWith("product") ? openCalls : []) {
      call.ranProduct = true;
      call.at ??= [version, line];
    }
    const isDue = ++hits % HITS_BETWEEN_LOOKS_AT_THE_CLOCK === 0 && job?.seconds;
    if (isDue && now() - facts.start > isDue) throw new RangeError("It ran for too long");
  },

  /**
   * Test code makes a call.
   * @param {string} place @param {string} name @param {() => any} make
   * @param {Record<string, unknown>} [receiver] The variable whose method it is.
   */
  call(place, name, make, receiver = {}) {
    const outer = given;
    const key = world && job?.records_calls && facts.keyFor(`${place} ${name}`);
    given = undefined;
    const finish = key ? begin(key, name, receiver) : undefined;
    try {
      const result = make();
      if (finish && isPromise(result) && result.constructor.name === "Promise") {
        result.then((value) => finish(value, false), (error) => finish(error, true));
      } else {
        finish?.(result, false);
      }
      return result;
    } catch (error) {
      finish?.(error, true);
      throw error;
    } finally {
      given = outer;
    }
  },

  /** @param {unknown} value */
  argument(value) {
    given?.push([value, brief(value)]);
    // What ran to compute an argument is no part of the call.
    const call = openCalls.find((open) => open.given === given);
    if (call) Object.assign(call, { ranProduct: false, at: undefined });
    return value;
  },

  /**
   * Test code passes a value to `expect`.
   * @param {string} place @param {string} code @param {any} value
   */
  subject(place, code, value) {
    const key = world && job?.records_calls && facts.keyFor(`${place} expect`);
    const state = isMock(value) ? { [MOCKS]: value.mock.calls } : { [code]: value };
    if (key && !Object.is(value, lastResult)) {
      facts.calls.push({ key, result: describe(undefined), state: describeAll(state) });
      sight("got", ["expect", code], Object.values(state));
    }
    return value;
  },
};

for (const holder of [globalThis, process]) {
  const property = { value: runtime, configurable: true, writable: true };
  Object.defineProperty(holder, "__cadence", property);
}
module.exports = runtime;
