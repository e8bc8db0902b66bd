// What `launch.py` and the scripts beside it tell each other.

export interface Settings {
  runner: "vitest" | "jest";
  root: string;
  options: Record<string, unknown>;
  filters: string[];
  /** The file that calls the runtime around each test. Empty in the user's own tree. */
  hooks: string;
}

export interface Job {
  journal: string;
  files: string[] | null;
  excluded: string[];
  pattern: string;
  records_calls: boolean;
  lists_values: boolean;
  spared: Record<string, string[]>;
  seconds: number;
  changed: string[];
}

export interface Failure {
  name: string;
  message: string;
  stack: string;
}

export interface TestResult {
  titles: string[];
  status: "passed" | "failed" | "skipped" | "todo";
  failure?: Failure;
  failed_in_setup?: boolean;
  was_retried: boolean;
  is_expected_to_fail: boolean;
  line?: number;
  seconds: number;
}

export interface Results {
  files: { path: string; failure?: Failure; tests: TestResult[] }[];
  /** Errors that belong to no test, such as a rejection that nobody handled. */
  failures: Failure[];
  /** The process has done what it cannot do twice, and must not be given another job. */
  is_spent?: boolean;
}

/** Runs those of a job's files that `isWanted` lets through. */
export type Run = (job: Job, isWanted: (file: string) => boolean) => Promise<Results>;

/** A value's `[kind, text, shape, parts, isWhole]`, as `cadence/model/calls.py` reads it. */
export type Description = [string, string, string, Record<string, Description>, boolean];
