// A setup file in the sandbox's copy. It tells the runtime where each test starts and ends.
import { afterEach, beforeEach } from "vitest";

// A pool of virtual machines gives each file new globals, and shares the process.
const runtime = (Object(globalThis).__cadence ??= Object(process).__cadence);

/** @param {any} task @returns {string[]} */
const titlesOf = (task) => (task && !task.filepath ? [...titlesOf(task.suite), task.name] : []);

runtime.openFile(globalThis);
beforeEach(({ task }) => runtime.startTest(task.file.filepath, titlesOf(task).join(" ")));
afterEach(() => runtime.endTest());
