// Starts the project's own Vitest with the project's own settings, and reads its results.
"use strict";

const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

/** @typedef {import("./protocol").Failure} Failure */

/** @param {any} error @returns {Failure} */
function failureOf(error) {
  /** @type {string[] | undefined} Unlike `stack`, these have been through the source maps. */
  const frames = error?.stacks?.map((/** @type {any} */ at) => `${at.file}:${at.line}:0`);
  const stack = frames?.length ? frames.join("\n") : String(error?.stack ?? "");
  return { name: String(error?.name ?? "Error"), message: String(error?.message ?? error), stack };
}

/**
 * The tests of a file or a suite. Those that a failed hook kept from running get its error.
 * @param {any} suite @param {string[]} titles @param {any} inherited
 * @returns {import("./protocol").TestResult[]}
 */
function testsIn(suite, titles, inherited) {
  const hookError = suite.result?.errors?.[0] ?? inherited;
  return suite.tasks.flatMap((/** @type {any} */ task) => {
    if (task.tasks) return testsIn(task, [...titles, task.name], hookError);
    const { state, errors, retryCount, duration } = task.result ?? {};
    const error = state === "fail" ? errors?.[0] : state !== "pass" && hookError;
    const outcome = state === "pass" ? "passed" : task.mode === "todo" ? "todo" : "skipped";
    return {
      titles: [...titles, task.name],
      status: error || state === "fail" ? "failed" : outcome,
      failure: error ? failureOf(error) : undefined,
      failed_in_setup: Boolean(error) && error === hookError,
      was_retried: retryCount > 0,
      is_expected_to_fail: Boolean(task.fails),
      line: task.location?.line,
      seconds: (duration ?? 0) / 1000,
    };
  });
}

/** The errors of suites whose tests all passed, as when `afterAll` throws. @returns {any[]} */
function lateErrorsIn(/** @type {any} */ suite) {
  const own = suite.tasks.length && testsIn(suite, [], null).every((test) => !test.failure);
  const inner = suite.tasks.filter((/** @type {any} */ task) => task.tasks).flatMap(lateErrorsIn);
  return [...((own && suite.result?.errors) || []), ...inner];
}

/** @param {import("./protocol").Settings} settings @param {string} folder */
async function create(settings, folder) {
  const manifest = createRequire(path.resolve("package.json")).resolve("vitest/package.json");
  const entry = path.join(path.dirname(manifest), "dist/node.js");
  const { createVitest } = await import(pathToFileURL(entry).href);
  Object.assign(process.env, { TEST: "true", VITEST: "true" });
  process.env.NODE_ENV ??= "test";

  // The tests' temp folder is emptied between jobs, so Vitest must keep its own files elsewhere.
  const { TMPDIR } = process.env;
  if (settings.hooks) process.env.TMPDIR = fs.mkdtempSync(path.join(folder, "vitest"));
  const vitest = await createVitest("test", {
    ...settings.options,
    run: true,
    watch: false,
    api: false,
    ui: false,
    cache: false,
    bail: 0,
    allowOnly: true,
    coverage: { enabled: false },
    reporters: [{}],
  });
  if (settings.hooks) process.env.TMPDIR = TMPDIR;
  return vitest;
}

/**
 * @param {import("./protocol").Settings} settings @param {string} folder
 * @returns {Promise<import("./protocol").Run>}
 */
exports.start = async (settings, folder) => {
  const vitest = await create(settings, folder);
  /** @type {any[]} */
  const projects = vitest.projects;
  const configs = new Set([vitest.config, ...projects.map((project) => project.config)]);
  for (const config of configs) {
    // As in CI: no snapshot is written, and one that is missing fails.
    config.snapshotOptions.updateSnapshot = "none";
    config.includeTaskLocation = true;
    if (!settings.hooks) continue;
    config.setupFiles.unshift(settings.hooks);
    config.typecheck.enabled = false;
    config.sequence.concurrent = false;
    config.sequence.shuffle = false;
  }

  return async (job, isWanted) => {
    for (const project of projects) {
      const { moduleGraph } = project.vite ?? project.server;
      for (const file of job.changed) moduleGraph.onFileChange(path.join(settings.root, file));
    }
    vitest.configOverride.testNamePattern = job.pattern ? new RegExp(job.pattern) : undefined;
    const filters = job.files ? [] : settings.filters;
    const findTests = vitest.globTestSpecifications ?? vitest.globTestFiles;
    /** @type {any[]} */
    const found = await findTests.call(vitest, filters);
    const specifications = found.filter((one) => isWanted(one.moduleId ?? one[1]));
    vitest.state.filesMap.clear();
    if (specifications.length) await vitest.runFiles(specifications, true);

    /** @type {any[]} */
    const collected = vitest.state.getFiles();
    const files = collected.filter((file) => !file.meta?.typecheck);
    const ignored = vitest.config.dangerouslyIgnoreUnhandledErrors;
    const unhandled = ignored ? [] : vitest.state.getUnhandledErrors();
    const errors = [...unhandled, ...files.flatMap(lateErrorsIn)];
    if (!settings.hooks) await vitest.close();
    return {
      files: files.map((file) => ({
        path: file.filepath,
        failure: file.tasks.length ? undefined : file.result?.errors?.map(failureOf)[0],
        tests: testsIn(file, [], null),
      })),
      failures: errors.map(failureOf),
      // What a global setup has written is gone once the copy is put back.
      is_spent: [...configs].some((config) => config.globalSetup?.length),
    };
  };
};
