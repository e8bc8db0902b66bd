from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cadence.ambient import shell

PUSHES = [
    "git push",
    "git -C x push origin main",
    "git -c a=b --no-pager push",
    "a && git push",
    "a;git push|cat",
    "a\ngit \\\n push",
    "(cd x; /usr/bin/git 'push')",
    "A=1 env -u B timeout 5 git push 2>&1",
    "if true; then git push; fi",
    "bash -lc 'git push'",
    'echo "$(git push)"',
    "echo `git push`",
    "sh <<E\ngit push\nE",
    "git commit -m \"$(cat <<'E'\nIt's (done\nE\n)\" && git push",
]
OTHERS = [
    "echo git push",
    "echo 'a && git push'",
    "git commit -m 'git push'",
    "git stash push",
    "git -C push status",
    "true # ; git push",
    "cat <<E\ngit push\nE",
    "echo '$(git push)'",
]


@pytest.mark.parametrize("line", PUSHES + OTHERS)
def test_a_push_is_recognised(line):
    assert any(each.starts("git", "push") for each in shell.commands(line)) == (line in PUSHES)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.text("a $()'\"`\\<>&|;\n#-2", max_size=14))
def test_any_line_is_read_or_refused(line):
    with suppress(shell.Unparsable):
        assert len(shell.commands(line)) <= len(line)
