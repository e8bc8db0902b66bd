"""Joins the runs of several test runners, so that the judge reads them as one suite."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from cadence.model.record import Record

if TYPE_CHECKING:
    from cadence.sandbox.variant import TestRun


def merged_records(records: Sequence[Record]) -> Record:
    """Facts that only pytest has come from the first. How the run ended comes from the worst."""
    if len(records) == 1:
        return records[0]
    worst = max(records, key=lambda r: (r.ended_early, r.has_unexplained_status, r.status == 1))
    return replace(
        records[0],
        tests=dict(chain.from_iterable(record.tests.items() for record in records)),
        uncollected=tuple(chain.from_iterable(record.uncollected for record in records)),
        reads=tuple(chain.from_iterable(record.reads for record in records)),
        loaded_elsewhere=dict(chain.from_iterable(r.loaded_elsewhere.items() for r in records)),
        seconds=sum(record.seconds for record in records),
        cpu_seconds=sum(record.cpu_seconds for record in records),
        status=worst.status,
        final_status=worst.final_status,
        output=worst.output,
        fault=worst.fault,
        runner=worst.runner,
    )


def merged_runs(runs: Sequence["TestRun"]) -> "TestRun":
    return replace(
        runs[0],
        record=merged_records([run.record for run in runs]),
        seconds=sum(run.seconds for run in runs),
        denials=tuple(chain.from_iterable(run.denials for run in runs)),
        services=frozenset().union(*(run.services for run in runs)),
        exceeded=max(run.exceeded for run in runs),
        reached=any(run.reached for run in runs),
    )
