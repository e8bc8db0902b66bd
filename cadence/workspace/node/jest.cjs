// Starts the project's own Jest with the project's own settings, and reads its results.
"use strict";

const { createRequire } = require("node:module");
const path = require("node:path");
const { stripVTControlCharacters } = require("node:util");

/** @type {(tests: any[]) => any[]} */
let prepare = (tests) => tests;

/** Jest asks its sequencer which files to run, and takes each file's settings from the answer. */
module.exports = class Sequencer {
  /** @param {any[]} tests */
  sort(tests) {
    return prepare(tests);
  }

  cacheResults() {}
};

/** @param {string} report @returns {import("./protocol").Failure} */
function failureOf(report) {
  const stack = stripVTControlCharacters(report).replace("● Test suite failed to run", "").trim();
  const [, name = "Error", message = ""] =
    /^(?:(\w*Error): )?([^]*?)(?:\n\s+at |$)/.exec(stack) ?? [];
  return { name, message, stack };
}

/** @param {any} test @returns {import("./protocol").TestResult} */
function resultOf(test) {
  const [report] = test.failureMessages;
  return {
    titles: [...test.ancestorTitles, test.title],
    status: ["passed", "failed", "todo"].includes(test.status) ? test.status : "skipped",
    failure: test.status === "failed" ? failureOf(String(report)) : undefined,
    was_retried: test.invocations > 1,
    is_expected_to_fail: Boolean(test.failing),
    line: test.location?.line,
    seconds: (test.duration ?? 0) / 1000,
  };
}

/**
 * A project's settings, with what instrumented code needs.
 * @param {any} config @param {string} hooks
 */
function forInstrumentedCode(config, hooks) {
  // ts-jest checks types as it compiles, and neither a probe nor a mutant is meant to pass that.
  const transform = config.transform.map((/** @type {any[]} */ [files, module, options]) =>
    module.includes("ts-jest")
      ? [files, module, { ...options, diagnostics: false }]
      : [files, module, options],
  );
  const globals = { ...config.globals, __cadence: require("./runtime.cjs") };
  const setupFilesAfterEnv = [hooks, ...config.setupFilesAfterEnv];
  return Object.freeze({ ...config, transform, globals, setupFilesAfterEnv });
}

/**
 * @param {import("./protocol").Settings} settings @param {string} folder
 * @returns {Promise<import("./protocol").Run>}
 */
module.exports.start = async (settings, folder) => {
  process.env.NODE_ENV ??= "test";
  const { runCLI } = createRequire(path.resolve("package.json"))("jest");
  const inCopy = { runInBand: true, watchman: false, cacheDirectory: path.join(folder, "cache") };

  return async (job, isWanted) => {
    prepare = (tests) => {
      for (const context of settings.hooks ? new Set(tests.map((test) => test.context)) : []) {
        context.config = forInstrumentedCode(context.config, settings.hooks);
      }
      const wanted = tests.filter((test) => isWanted(test.path));
      return wanted.toSorted((one, other) => one.path.localeCompare(other.path));
    };
    const options = {
      ...settings.options,
      ...(settings.hooks ? inCopy : {}),
      _: job.files ? [] : settings.filters,
      testNamePattern: job.pattern || undefined,
      testSequencer: __filename,
      testLocationInResults: true,
      ci: true, // No snapshot is written, and one that is missing fails.
      bail: 0,
      coverage: false,
      reporters: [],
      silent: true,
      passWithNoTests: true,
    };
    const projects = settings.options.projects ?? [process.cwd()];
    const { results } = await runCLI(options, projects);
    /** @type {any[]} */
    const files = results.testResults;
    const failedLate = files.filter((file) => file.testExecError && file.testResults.length);
    return {
      files: files.map((file) => ({
        path: file.testFilePath,
        failure: file.testResults.length ? undefined : failureOf(file.failureMessage ?? ""),
        tests: file.testResults.map(resultOf),
      })),
      failures: failedLate.map((file) => failureOf(String(file.testExecError.message))),
    };
  };
};
