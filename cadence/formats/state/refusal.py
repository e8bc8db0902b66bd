"""`local/last-refusal.json`: why settle last refused, and on which tree."""

from cadence.formats.text import versioned_json
from cadence.formats.text.redaction import redacted_data
from cadence.model.proof import Problem
from cadence.model.refusal import Objection, Refusal

VERSION = 1


def parse_refusal(text: str, path: str) -> Refusal:
    with versioned_json.reading(text, path, VERSION) as data:
        objections = []
        for row in data["objections"]:
            problem = Problem(str(row["message"]), str(row["next"]))
            objections.append(
                Objection(str(row["gate"]), problem, int(row["more"]), str(row["criterion"]))
            )
        return Refusal(str(data["base"]), str(data["tree"]), tuple(objections))


def dump_refusal(refusal: Refusal) -> str:
    rows = [
        {
            "gate": objection.gate,
            "message": objection.problem.message,
            "next": objection.problem.next_step,
            "more": objection.more,
            "criterion": objection.criterion,
        }
        for objection in refusal.objections
    ]
    data = {"base": refusal.base, "tree": refusal.tree, "objections": rows}
    return versioned_json.dumps({"schemaVersion": VERSION, **redacted_data(data)})
