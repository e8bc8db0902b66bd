import re
import shlex
import shutil
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cadence.base import shell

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
    ": $((1<<a))\ngit push",
    "sh <<E\ngit push\nE",
    "/bin/bash -e <<'E'\ngit push\nE",
    "bash <<< 'git push'",
    "cat <<E\nThen `git push`.\nE",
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


@pytest.mark.parametrize(
    "line",
    ["env " * 50_000, "$(" * 50_000, "a;" * 300_000, 'eval "$(' * 40 + "a" + ')"' * 40],
    ids=["wrappers", "brackets", "commands", "scripts"],
)
def test_a_line_past_a_limit_is_refused(line):
    with pytest.raises(shell.Unparsable, match="too long, or nests too deeply"):
        shell.commands(line)


@pytest.mark.parametrize("line", ["git push\necho 'a", 'sh -c "it\'s"; git push'])
def test_what_a_shell_runs_despite_a_mistake_is_found(line):
    with pytest.raises(shell.Unparsable, match="never closed") as caught:
        shell.commands(line)
    assert any(each.starts("git", "push") for each in caught.value.found)


def in_double_quotes(text):
    return '"' + re.sub(r'["$`]|\\(?![a ])', r"\\\g<0>", text) + '"'


TEXTS = st.text("a '\"\\$`#;&|()<>\n", max_size=5)
WORDS = TEXTS.map(shlex.quote) | TEXTS.map(in_double_quotes)
CALLS = st.lists(WORDS, max_size=3).map(lambda words: " ".join(["p", *words]))
AROUND = [
    *("( {}\n)", ": $( {}\n)", ': "$( {}\n)"', "if :; then {}\nfi", ": $((1<<a))\n{}"),
    *("{}\n: # ; p no", ": <<'E'\np $(p no) '\nE\n{}", ": <<-E\nit's $(p yes)\n\tE\n{}"),
    *(": 2>&1 && A=1 p \\\n a | :\n{}", ": a#b; {}"),
]
SCRIPTS = st.recursive(
    CALLS,
    lambda inner: (
        st.builds(str.format, st.sampled_from(AROUND), inner)
        | inner.map(lambda script: f"eval {shlex.quote(script)}")
        | st.builds("{}\n{}".format, inner, inner)
    ),
    max_leaves=4,
)


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is the reference")
@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(SCRIPTS)
def test_the_commands_are_those_that_bash_runs(script):
    spy = "exec 3>&1; p() { printf '%s\\0' p \"$@\" . >&3; }\n"
    ran = subprocess.check_output(["bash", "-c", spy + script], text=True).split("\0.\0")[:-1]
    found = ["\0".join(each.words) for each in shell.commands(script) if each.starts("p")]
    assert sorted(found) == sorted(ran)
