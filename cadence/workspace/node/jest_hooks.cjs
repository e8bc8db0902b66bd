// A setup file in the sandbox's copy. It tells the runtime where each test starts and ends.
"use strict";

const globals = require("@jest/globals");

const runtime = Object(globalThis).__cadence;

runtime.openFile(globalThis);
globals.beforeEach(() => {
  const { testPath, currentTestName } = globals.expect.getState();
  runtime.startTest(testPath, currentTestName);
});
globals.afterEach(() => runtime.endTest());
