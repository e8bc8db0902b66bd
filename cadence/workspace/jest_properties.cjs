// jest-junit calls this for each test, and writes what it returns as the test's properties.
// Without them, a `test.todo`, a pass on a retry and a `test.failing` all look like plain passes.
/** @param {{status: string, failing?: boolean, invocations: number}} test */
module.exports = (test) => {
  if (test.status === "todo") return { "cadence.outcome": "skipped" };
  if (test.status !== "passed") return {};
  if (test.failing) return { "cadence.outcome": "xfailed" };
  return test.invocations > 1 ? { "cadence.outcome": "rerun" } : {};
};
