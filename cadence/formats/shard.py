"""A shard's record: what one of several machines saw of the suite, and at which commit."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from cadence.formats import stored
from cadence.formats.redaction import redacted_data
from cadence.formats.summary import content_hash, with_hash
from cadence.model.record import Claim, Failure, Frame, Lines, Read, Record, Test, Uncollected

VERSION = 1
MAX_BYTES = 512 * 1024 * 1024
_AGAIN = "Run that shard again."
_NOT_STORED = (
    *("failed_in_setup", "started", "seconds", "denials"),
    *("has_indirect_row", "has_unstable_id"),
)
"""Facts of a test that only the machine that ran it has a use for."""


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


def dump_shard(shard: Shard) -> str:
    data = json.loads(json.dumps({"schemaVersion": VERSION, **asdict(shard)}, default=sorted))
    del data["record"]["seconds"], data["record"]["final_status"]
    for test in data["record"]["tests"].values():
        for name in _NOT_STORED:
            del test[name]
    return json.dumps(with_hash(redacted_data(data)), separators=(",", ":")) + "\n"


def parse_shard(text: str, path: str) -> Shard:
    with stored.reading(text, path, VERSION, _AGAIN) as data:
        if data["contentHash"]["value"] != content_hash(data):
            raise ValueError("it does not match its contentHash")
        number, count = int(data["number"]), int(data["count"])
        if not 1 <= number <= count:
            raise ValueError(f"shard {number}/{count}")
        texts = (str(data[key]) for key in ("commit", "uncommitted", "draft", "base"))
        commit, uncommitted, draft, base = texts
        return Shard(number, count, commit, uncommitted, draft, base, _record(data["record"]))


def _record(data: dict[str, Any]) -> Record:
    return Record(
        tests={nodeid: _test(each) for nodeid, each in data["tests"].items()},
        uncollected=tuple(
            Uncollected(each["nodeid"], each["skipped"], _failure(each["failure"]))
            for each in data["uncollected"]
        ),
        reads=tuple(Read(each["path"], _frames(each["stack"])) for each in data["reads"]),
        foreign=dict(data["foreign"]),
        status=data["status"],
        missing_names=tuple(data.get("missing_names", ())),
        stopped=data["stopped"],
        cpu_seconds=float(data["cpu_seconds"]),
    )


def _test(data: dict[str, Any]) -> Test:
    rebuilt: dict[str, Any] = {
        "failure": data["failure"] and _failure(data["failure"]),
        "examples": tuple(data["examples"]),
        "claims": tuple(Claim(**each) for each in data["claims"]),
        "scenario": data["scenario"] and Frame(**data["scenario"]),
        "lines": _lines(data["lines"]),
        "own_lines": _lines(data["own_lines"]),
        "reads": frozenset(data["reads"]),
    }
    return Test(**data | rebuilt)


def _failure(data: dict[str, Any]) -> Failure:
    kinds, frames = tuple(data["kinds"]), _frames(data["frames"])
    return Failure(kinds, data["message"], frames, data.get("in_teardown", False))


def _frames(rows: list[dict[str, Any]]) -> tuple[Frame, ...]:
    return tuple(Frame(**each) for each in rows)


def _lines(data: dict[str, list[int]]) -> Lines:
    return {path: frozenset(numbers) for path, numbers in data.items()}
