"""A shard's record: what one of several machines saw of the suite, and at which commit."""

import json
from dataclasses import dataclass
from typing import Any

from cadence.formats.results.summary import content_hash, with_hash
from cadence.formats.text import versioned_json
from cadence.formats.text.redaction import redacted_data
from cadence.model.record import Claim, Failure, Frame, Lines, Read, Record, Test, Uncollected

VERSION = 1
MAX_BYTES = 512 * 1024 * 1024
_AGAIN = "Run that shard again."


@dataclass(frozen=True)
class Shard:
    number: int
    count: int
    commit: str
    uncommitted: str
    """A digest of the Python files that differed from the commit. Empty if none did."""
    draft: str
    """The open DRAFT whose tests were followed too, and its base. Empty if there was none."""
    base: str
    record: Record
    branch: str = ""
    """The base of the branch whose changes were followed too. Empty if none was."""


def dump_shard(shard: Shard) -> str:
    data = {
        "schemaVersion": VERSION,
        "number": shard.number,
        "count": shard.count,
        "commit": shard.commit,
        "uncommitted": shard.uncommitted,
        "draft": shard.draft,
        "base": shard.base,
        "record": _record_data(shard.record),
        **_if_set(branch=shard.branch),
    }
    return json.dumps(with_hash(redacted_data(data)), separators=(",", ":")) + "\n"


def _if_set(**facts: Any) -> dict[str, Any]:
    """Keys that a record may lack."""
    return {key: value for key, value in facts.items() if value}


def _record_data(record: Record) -> dict[str, Any]:
    """Without the facts that only the machine that ran the tests has a use for."""
    return {
        "tests": {nodeid: _test_data(test) for nodeid, test in record.tests.items()},
        "uncollected": [_uncollected_data(module) for module in record.uncollected],
        "reads": [{"path": read.path, "stack": _frames_data(read.stack)} for read in record.reads],
        "foreign": dict(record.loaded_elsewhere),
        "status": record.status,
        "missing_names": list(record.missing_names),
        "stopped": record.stopped,
        "cpu_seconds": record.cpu_seconds,
        "process_groups": list(record.process_groups),
        "output": record.output,
        **_if_set(import_lines=_lines_data(record.import_lines), seconds=round(record.seconds, 3)),
    }


def _test_data(test: Test) -> dict[str, Any]:
    return {
        "nodeid": test.nodeid,
        "outcome": test.outcome,
        "failure": test.failure and _failure_data(test.failure),
        "skip_reason": test.skip_reason,
        "kind": test.kind,
        "path": test.path,
        "name": test.name,
        "row": test.params_digest,
        "docstring": test.docstring,
        "examples": list(test.examples),
        "claims": [{"id": claim.id, "via": claim.via} for claim in test.claims],
        "scenario": test.scenario and _frame_data(test.scenario),
        "lines": _lines_data(test.lines),
        "own_lines": _lines_data(test.own_lines),
        "reads": sorted(test.reads),
        "blind": test.trace_gap,
        **_if_set(
            indirect_row=test.has_indirect_row,
            failed_in_setup=test.failed_in_setup,
            seconds=round(test.seconds, 3),
        ),
    }


def _uncollected_data(module: Uncollected) -> dict[str, Any]:
    failure = _failure_data(module.failure)
    return {"nodeid": module.nodeid, "skipped": module.skipped, "failure": failure}


def _failure_data(failure: Failure) -> dict[str, Any]:
    return {
        "kinds": list(failure.kinds),
        "message": failure.message,
        "frames": _frames_data(failure.frames),
        "in_teardown": failure.in_teardown,
    }


def _frames_data(frames: tuple[Frame, ...]) -> list[dict[str, Any]]:
    return [_frame_data(frame) for frame in frames]


def _frame_data(frame: Frame) -> dict[str, Any]:
    return {"path": frame.path, "line": frame.line, "function": frame.function}


def _lines_data(lines: Lines) -> dict[str, list[int]]:
    return {path: sorted(numbers) for path, numbers in lines.items()}


def parse_shard(text: str, path: str) -> Shard:
    with versioned_json.reading(text, path, VERSION, _AGAIN) as data:
        if data["contentHash"]["value"] != content_hash(data):
            raise ValueError("it does not match its contentHash")
        number, count = int(data["number"]), int(data["count"])
        if not 1 <= number <= count:
            raise ValueError(f"shard {number}/{count}")
        texts = (str(data[key]) for key in ("commit", "uncommitted", "draft", "base"))
        commit, uncommitted, draft, base = texts
        record, branch = _record(data["record"]), str(data.get("branch", ""))
        return Shard(number, count, commit, uncommitted, draft, base, record, branch)


def _record(data: dict[str, Any]) -> Record:
    return Record(
        tests={nodeid: _test(each) for nodeid, each in data["tests"].items()},
        uncollected=tuple(
            Uncollected(each["nodeid"], each["skipped"], _failure(each["failure"]))
            for each in data["uncollected"]
        ),
        reads=tuple(Read(each["path"], _frames(each["stack"])) for each in data["reads"]),
        loaded_elsewhere=dict(data["foreign"]),
        status=data["status"],
        missing_names=tuple(data.get("missing_names", ())),
        stopped=data["stopped"],
        cpu_seconds=float(data["cpu_seconds"]),
        import_lines=_lines(data.get("import_lines", {})),
        seconds=float(data.get("seconds", 0)),
    )


def _test(data: dict[str, Any]) -> Test:
    return Test(
        nodeid=data["nodeid"],
        outcome=data["outcome"],
        failure=data["failure"] and _failure(data["failure"]),
        skip_reason=data["skip_reason"],
        kind=data["kind"],
        path=data["path"],
        name=data["name"],
        params_digest=data["row"],
        docstring=data["docstring"],
        examples=tuple(data["examples"]),
        claims=tuple(Claim(claim["id"], claim["via"]) for claim in data["claims"]),
        scenario=data["scenario"] and _frame(data["scenario"]),
        lines=_lines(data["lines"]),
        own_lines=_lines(data["own_lines"]),
        reads=frozenset(data["reads"]),
        trace_gap=data["blind"],
        has_indirect_row=data.get("indirect_row", False),
        failed_in_setup=data.get("failed_in_setup", False),
        seconds=float(data.get("seconds", 0)),
    )


def _failure(data: dict[str, Any]) -> Failure:
    kinds, frames = tuple(data["kinds"]), _frames(data["frames"])
    return Failure(kinds, data["message"], frames, data.get("in_teardown", False))


def _frames(rows: list[dict[str, Any]]) -> tuple[Frame, ...]:
    return tuple(_frame(frame) for frame in rows)


def _frame(data: dict[str, Any]) -> Frame:
    return Frame(data["path"], data["line"], data["function"])


def _lines(data: dict[str, list[int]]) -> Lines:
    return {path: frozenset(numbers) for path, numbers in data.items()}
