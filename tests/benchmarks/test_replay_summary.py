"""The replay tells a refusal for want of proof from one for untested functions."""

import json

import pytest

DELETE = {"path": "app.py", "name": "delete", "line": 9, "verdict": "not-run"}
GREET = {"path": "app.py", "name": "greet", "line": 1, "verdict": "proven"}


def report(verdict, ok=False, **more):
    return {"ok": ok, "criteria": [{"verdict": verdict}], "suite": None, **more}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (report("proven", ok=True), None),
        (report("unproven"), "no-proof"),
        (report("unproven", functions=[DELETE]), "no-proof"),
        (report("proven", functions=[DELETE], suite={"problems": [{}]}), "suite"),
        (report("proven", functions=[GREET, DELETE]), "untested-only"),
        (report("proven", functions=[DELETE, GREET | {"verdict": "hard-coded"}]), "hard-coded"),
        (report("proven", functions=[GREET]), "other"),
    ],
)
def test_the_cause_of_a_refusal(replay, data, cause):
    assert replay.refusals.cause(data) == cause


def test_a_believed_copy_is_counted_apart_though_it_exits_1(replay):
    outputs = [
        (1, json.dumps(report("unproven"))),
        (1, json.dumps(report("proven", functions=[GREET, DELETE]))),
        (0, json.dumps(report("proven", ok=True))),
        (1, "Traceback"),
    ]
    rows = [
        {"commit": f"app-{number}", "passes_on_parent": False}
        | replay.trials.judged("hollow", replay.measure.Run(status, stdout, 0, 0, 0))
        for number, (status, stdout) in enumerate(outputs)
    ]
    totals = replay.summary.totals(rows)
    assert totals["hollow, refused"] == {"copies": 4, "exit 1": 2, "no criterion proven": 1}
    assert totals["hollow, refused for"] == {"no-proof": 1, "untested-only": 1}
    assert replay.summary.untested_only(rows) == ["app-1 hollow: app.py::delete (not-run)"]


def test_compare_shows_a_new_refusal_but_not_a_new_list(replay, tmp_path, monkeypatch, capsys):
    accepted = report("proven", ok=True)
    reports = {
        "before": [accepted, accepted],
        "after": [accepted | {"functions": [GREET]}, report("proven", functions=[DELETE])],
    }
    for folder, both in reports.items():
        (tmp_path / folder).mkdir()
        for name, data in zip("ab", both, strict=True):
            (tmp_path / folder / f"{name}.json").write_text(json.dumps(data))
    monkeypatch.setattr("sys.argv", ["compare", *(str(tmp_path / folder) for folder in reports)])
    assert replay.compare.main() == 1
    assert capsys.readouterr().out.splitlines()[:4] == [
        "b.json: accepted -> refused (untested-only)",
        "  untested: app.py::delete (not-run)",
        "  .ok: was True, now False",
        "1 of 2 reports differ.",
    ]
