"""Merges the events that a run's processes wrote into one Record."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from cadence.errors import CadenceError
from cadence.model.calls import Call, Shape, Value, shown_call
from cadence.model.record import (
    Claim,
    Failure,
    Frame,
    Lines,
    Outcome,
    Read,
    Record,
    Test,
    Uncollected,
)
from cadence.model.replay import Answer, Data, Seed, Status
from cadence.model.stated import Role, Sighting
from cadence_pytest_plugin.protocol.journal import ON_IMPORT, OUTSIDE_TESTS, VERSION
from cadence_pytest_plugin.protocol.nodeid import file_of, names_of

Event = dict[str, Any]
_NOT_FAILURES = frozenset({"Skipped", "SkipTest", "XFailed", "Exit"})


def read_journal(folder: Path) -> Record:
    general: defaultdict[str, list[Event]] = defaultdict(list)
    by_test: defaultdict[str, list[Event]] = defaultdict(list)
    by_owner: defaultdict[str, list[Event]] = defaultdict(list)
    for event in _events(folder):
        if event["event"] in ("stage", "start", "raised", "report", "calls", "sightings", "seeds"):
            by_test[event["id"]].append(event)
            continue
        if event["event"] == "read" and event["path"].endswith(".py"):
            event["event"] = "read-source"
        if event.get("owner"):
            by_owner[event["owner"]].append(event)
        general[event["event"]].append(event)
    described = {test["id"]: test for each in general["collected"] for test in each["tests"]}
    uncollected = {
        each["id"]: Uncollected(each["id"], each["skipped"], _failure(each["failure"]))
        for each in general["uncollected"]
    }
    end = general["end"][0] if general["end"] else {}
    missing_names = {name for event in general["missing"] for name in event["names"]}
    return Record(
        tests={name: _test(test, by_test[name], by_owner) for name, test in described.items()},
        uncollected=tuple(uncollected.values()),
        reads=tuple({Read(each["path"], _frames(each["stack"])) for each in general["read"]}),
        answers={a["id"]: _answer(a) for each in general["replayed"] for a in each["answers"]},
        import_lines=_lines(by_owner[ON_IMPORT]),
        lines_outside_tests=_lines(by_owner[OUTSIDE_TESTS]),
        other_lines=_other_lines(general, by_test),
        trace_gap=next(filter(None, map(_blindness, by_owner.values())), ""),
        loaded_elsewhere={
            name: at for each in general["foreign"] for name, at in each["files"].items()
        },
        status=end.get("status"),
        final_status=general["exit"][0]["status"] if general["exit"] else None,
        missing_names=tuple(sorted(missing_names)),
        stopped=end.get("stopped", False),
        cpu_seconds=end.get("cpu", 0.0),
        seconds=end.get("seconds", 0.0),
        process_groups=tuple(each["pid"] for each in general["group"]),
    )


def _events(folder: Path) -> Iterator[Event]:
    for path in sorted(folder.glob(f"*.v{VERSION}.jsonl")):
        with path.open("rb") as lines:
            try:
                # A line without its end was cut short when its process was killed.
                yield from (json.loads(line) for line in lines if line.endswith(b"\n"))
            except ValueError as error:
                raise CadenceError(
                    "The record of this run is damaged.",
                    f"Check that the disk is not full and no test writes in {folder}, and run again.",
                ) from error


def _other_lines(
    general: dict[str, list[Event]], by_test: dict[str, list[Event]]
) -> dict[str, Lines]:
    """By test, the lines whose owner is no stage of a traced test, and no fixture that one used."""
    claimed = {ON_IMPORT, OUTSIDE_TESTS}
    for events in by_test.values():
        for event in events:
            if event["event"] == "stage":
                claimed.update((event["owner"], *event["uses"]))
    nodeids = {stage["owner"]: stage["id"] for stage in general["other-stage"]}
    traces = defaultdict(list)
    for trace in general["lines"]:
        if trace["owner"] not in claimed:
            traces[nodeids.get(trace["owner"], "")].append(trace)
    return {nodeid: _lines(found) for nodeid, found in traces.items()}


def _frames(rows: Iterable[list[Any]]) -> tuple[Frame, ...]:
    return tuple(Frame(*row) for row in rows)


def _failure(facts: Event) -> Failure:
    return Failure(tuple(facts["kinds"]), facts["message"], _frames(facts["frames"]))


def _test(facts: Event, events: list[Event], by_owner: dict[str, list[Event]]) -> Test:
    raised = [_failure(each["failure"]) for each in events if each["event"] == "raised"]
    errors = [each for each in raised if _NOT_FAILURES.isdisjoint(each.kinds)]
    reports = [each for each in events if each["event"] == "report"]
    starts = sum(each["event"] == "start" for each in events)
    stages = [each for each in events if each["event"] == "stage"]
    owners = {owner for each in stages for owner in (each["owner"], *each["uses"])}
    traces = [event for owner in owners for event in by_owner.get(owner, ())]
    calls = {each["owner"] for each in stages if each["stage"] == "call"}
    times = [each["at"] for each in events if "at" in each]
    failure = next(iter(errors or raised), None)
    failed_stages = {report["stage"] for report in reports if report["outcome"] == "failed"}
    if failure and failed_stages == {"teardown"}:
        # An earlier error was an expected one, or was followed by a rerun.
        failure = replace((errors or raised)[-1], in_teardown=True)
    return Test(
        nodeid=facts["id"],
        outcome=_outcome(reports, starts, bool(errors)) if facts["selected"] else "deselected",
        failure=failure,
        skip_reason=next((r["reason"] for r in reports if r["outcome"] == "skipped"), ""),
        kind=facts.get("kind", "function"),
        path=facts.get("path") or file_of(facts["id"]),
        name=facts.get("name") or ".".join(names_of(facts["id"])),
        params_digest=facts.get("row", ""),
        has_indirect_row=facts.get("indirect_row", False),
        has_unstable_id=facts.get("renamed", False),
        docstring=facts.get("docstring", ""),
        examples=tuple(facts.get("examples", ())),
        claims=tuple(Claim(*claim) for claim in facts["claims"]),
        scenario=Frame(*facts["scenario"]) if "scenario" in facts else None,
        lines=_lines(traces),
        own_lines=_lines(each for each in traces if each["owner"] in calls),
        reads=frozenset(each["path"] for each in traces if each["event"] == "read"),
        reads_source=any(each["event"] == "read-source" and each["stack"] for each in traces),
        calls=calls_in(events),
        seeds=tuple(_seed(facts) for event in events for facts in event.get("seeds", ())),
        sightings=tuple(sightings_in(events)),
        trace_gap=_blindness(traces),
        failed_in_setup="setup" in failed_stages,
        started=min(times, default=0.0),
        seconds=max(times) - min(times) if times else 0.0,
    )


def calls_in(events: list[Event]) -> tuple[Call, ...]:
    calls = []
    for event in events:
        for facts in event.get("calls", ()):
            path, line = facts.get("at") or ("", 0)
            call = Call(
                key=facts["key"],
                name=facts.get("name", ""),
                arguments=tuple(facts.get("shown", ())),
                inputs=facts.get("inputs", 0),
                result=_value(facts["result"]),
                raised=tuple(facts.get("raised", ())),
                state={name: _value(value) for name, value in facts["state"].items()},
                returns_its_input=facts.get("is_input", False),
                runs_product=facts.get("runs_product", False),
                objects=frozenset(facts.get("objects", ())),
                path=path,
                line=line,
            )
            calls.append(call)
    return tuple(calls)


def _seed(facts: Event) -> Seed:
    return Seed(
        facts["path"],
        facts["module"],
        facts["owner"],
        facts["name"],
        tuple(_named(facts["arguments"]).items()),
        frozenset(facts["defaulted"]),
        facts["key"],
        facts["targets"],
        facts["async"],
        facts["property"],
    )


def _answer(facts: Event) -> Answer:
    before = _named(facts.get("before", {}))
    return Answer(
        Status(facts["status"]),
        result=Data.of(facts["result"]) if "result" in facts else None,
        raised=tuple(facts.get("kinds", ())),
        is_meant=facts.get("meant", False),
        before=before,
        after=before | _named(facts.get("changed", {})),
        printed=facts["printed"][1] if "printed" in facts else "",
        lines=_lines([facts]),
        hidden=facts.get("hidden", 0),
    )


def _named(nodes: Event) -> dict[str, Data]:
    return {name: Data.of(node) for name, node in nodes.items()}


def sightings_in(events: list[Event]) -> Iterator[Sighting]:
    for event in events:
        for facts in event.get("sightings", ()):
            name, *arguments = facts["place"]
            yield Sighting(
                Role(facts["role"]),
                shown_call(name, arguments),
                texts=tuple(facts.get("texts", ())),
                numbers=tuple(map(Decimal, facts.get("numbers", ()))),
                lengths=tuple(facts.get("lengths", ())),
                names=tuple(facts.get("names", ())),
                is_cut=facts["cut"],
            )


def _value(description: list[Any]) -> Value:
    kind, text, shape, parts, is_whole = description
    return Value(kind, text, Shape(shape), _Parts(parts), is_whole)


class _Parts(Mapping[str, Value]):
    """A value's parts, each read when it is asked for. Most are only ever compared as a whole."""

    def __init__(self, descriptions: dict[str, list[Any]]) -> None:
        self._descriptions = descriptions

    def __getitem__(self, label: str) -> Value:
        return _value(self._descriptions[label])

    def __iter__(self) -> Iterator[str]:
        return iter(self._descriptions)

    def __len__(self) -> int:
        return len(self._descriptions)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, _Parts):
            return self._descriptions == other._descriptions
        return super().__eq__(other)


def _outcome(reports: list[Event], starts: int, raised: bool) -> Outcome:
    outcomes = {each["outcome"] for each in reports}
    whole = {(each["stage"], each["outcome"]) for each in reports}
    endings = sum(each["stage"] == "teardown" for each in reports)
    if not starts:
        return "not-run"
    if "failed" in outcomes:
        return "failed"
    if "rerun" in outcomes or (starts > endings > 0):
        return "rerun"
    if not endings:
        return "crashed"
    if "xfailed" in outcomes:
        return "xfailed"
    if "xpassed" in outcomes:
        return "xpassed"
    if ("call", "passed") in whole:
        return "rewritten" if raised else "passed"
    return "skipped" if "skipped" in outcomes else "not-run"


def _lines(traces: Iterable[Event]) -> Lines:
    lines: defaultdict[str, set[int]] = defaultdict(set)
    for trace in traces:
        for path, numbers in trace.get("lines", {}).items():
            lines[path].update(numbers)
    return {path: frozenset(numbers) for path, numbers in lines.items()}


def _blindness(traces: list[Event]) -> str:
    kinds = [each["event"] for each in traces]
    if "spawn" in kinds and "child" not in kinds:
        return "it started a Python process that could not be followed (-I, -E or -S?)"
    return next((each["why"] for each in traces if each["event"] == "blind"), "")
