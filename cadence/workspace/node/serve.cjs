// Runs a package's tests with its own Vitest or Jest. In a copy it stays, and waits for more jobs.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");

const folder = String(process.env.CADENCE_NODE);
const POLL_MILLISECONDS = 5;

/** @param {string} name */
const read = (name) => JSON.parse(fs.readFileSync(path.join(folder, name), "utf8"));

/**
 * @param {string} done The journal of the job before.
 * @returns {Promise<import("./protocol").Job>}
 */
async function nextJob(done) {
  for (;;) {
    const job = fs.existsSync(path.join(folder, "job.json")) && read("job.json");
    if (job && job.journal !== done) return job;
    await sleep(POLL_MILLISECONDS);
  }
}

async function serve() {
  /** @type {import("./protocol").Settings} */
  const settings = read("settings.json");
  /** @type {import("./protocol").Run} */
  const run = await require(`./${settings.runner}.cjs`).start(settings, folder);

  /** @param {string} file @returns {(place: string) => boolean} */
  const holding = (file) => (place) =>
    (path.normalize(file) + path.sep).startsWith(path.join(settings.root, place, path.sep));

  let done = "";
  do {
    const job = await nextJob(done);
    const results = await run(
      job,
      (file) => !job.excluded.some(holding(file)) && (!job.files || job.files.some(holding(file))),
    );
    done = job.journal;
    fs.writeFileSync(path.join(done, "partial"), JSON.stringify(results));
    fs.renameSync(path.join(done, "partial"), path.join(done, "results.json"));
  } while (settings.hooks);
}

// A test may have left a timer or a server, which would keep the process alive.
serve().then(
  () => process.exit(0),
  (error) => {
    console.error(error?.message ?? error);
    process.exit(1);
  },
);
