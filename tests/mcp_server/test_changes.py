"""`cadence_verify_changes`, in a repository that never had `init`."""

from cadence.mcp_server.brevity import compact, estimate
from tests.support.mcp_host import in_process
from tests.support.work import BASE, CODE, HONEST


def test_a_branch_is_refused_by_name_and_then_accepted(repo):
    untested = "".join(f"\ndef spare_{n}(n):\n    return n + {n}\n" for n in range(1, 30))
    old_test = "import calc\n\ndef test_zero():\n    assert calc.double(0) == 0\n"
    repo.base(BASE | {"tests/test_old.py": old_test})
    repo.write({"src/calc.py": "def double(n):\n    return n + 3\n" + untested})
    with in_process(repo.root) as host:
        result = host.call("verify_changes")
        text, data = result.content[0].text, compact(result.structured_content)
        assert result.is_error
        assert estimate(text + data) < 500
        for said in (text, data):
            assert "src/calc.py" in said and "Refused" in said
            assert "test_zero is a new failure" in said

        repo.write(CODE | HONEST)
        accepted = host.ok("verify_changes", base="main")
        assert accepted.keys().isdisjoint({"errors", "suite", "functions", "tests"})
        assert accepted["functionTally"] == "1 proven"
    assert not (repo.root / ".cadence").exists()


def test_an_agent_cannot_declare_inputs_invalid(repo):
    with in_process(repo.base(BASE).root) as host:
        said = host.refused("verify_changes", keep=True, invalid=["double: n < 0"])
        assert "has no argument `invalid`" in said
        assert "nowhere" in host.refused("verify_changes", base="nowhere")
