"""Finds the tests, linters and builds in a line of shell, and what each was asked to check."""

from __future__ import annotations

import os
import re

from cadence.base import shell
from cadence.memory.notes import new_run
from cadence.memory.repository import Repository, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.model.memory import Run

READ_IN_DETAIL = ("pytest", "unittest", "ruff check", "ruff format", "mypy")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_PROGRAMS = ("make", "just", "tox", "nox", "tsc", "jest", "vitest", "eslint", "pyright", "flake8")
_SUBCOMMANDS = {
    **dict.fromkeys(("cargo", "go", "dotnet"), "test build check clippy vet"),
    **dict.fromkeys(("mvn", "gradle", "gradlew"), "test build check verify package"),
    **dict.fromkeys(("uv", "poetry", "pdm", "hatch"), "sync install build test"),
    "pip": "install",
    "pre-commit": "run",
    "docker": "build",
}
_SCRIPT_WORDS = frozenset(("test", "tests", "check", "lint", "build", "ci"))
_PREPARATIONS = ("cd", "pushd", "export", "source", ".", "set")
_TREE_MOVERS = ("stash", "checkout", "switch", "reset", "restore", "bisect", "merge", "pull")
_WITH_VALUE = {
    "pytest": "-k -m -p -c -o -n -r -W --deselect --ignore --ignore-glob --maxfail --tb --cov"
    " --cov-report --rootdir --junitxml --durations --timeout --color --dist --basetemp"
    " --cadence-draft --cadence-base --cadence-json",
    "unittest": "-k -s -p -t --start-directory --pattern --top-level-directory",
    "ruff": "--select --ignore --extend-select --exclude --extend-exclude --config"
    " --output-format --target-version --line-length",
    "mypy": "-p -m -c --package --module --config-file --python-version --exclude --cache-dir"
    " --follow-imports --disable-error-code --enable-error-code",
}
# These change how a run looks or when it stops, and not what must hold for it to pass.
_COSMETIC = (
    "-b -f -r -n --quiet --verbose --silent --exitfirst --maxfail --tb --color --dist --no-header"
    " --durations --ff --failfast --buffer --capture --disable-warnings --showlocals --junitxml"
    " --output-format --fix --unsafe-fixes --check --diff --no-cache --statistics --pretty"
    " --cache-dir --no-incremental --show-error-codes --no-error-summary --cov-report"
)
_CHECKS_NOTHING = (
    "-h --help -V --version --co --collect-only --fixtures --markers --setup-plan --setup-only"
    " --dry-run --watch --show-files --show-settings --exit-zero --fix-only --if-present"
)
_PYTEST_CONFIGS = ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


class Call:
    """A command that checks something."""

    def __init__(self, tool: str, arguments: list[str], typed: list[str], folder: str) -> None:
        self.tool, self.arguments, self.typed, self.folder = tool, arguments, typed, folder
        self.owns_success = self.owns_failure = False
        """Whether the line's exit status is known to be this command's."""

    def as_run(self, repository: Repository) -> Run:
        import shlex

        targets, options = _split(self)
        if not targets and self.tool == "pytest":
            targets = _testpaths(self.folder)
        if self.tool == "unittest":
            targets = _unittest_targets(self, targets, options)
        if self.tool in READ_IN_DETAIL:
            targets = [located(repository, self.folder, name) for name in targets or ["."]]
        folder = repository.relative(self.folder)
        moved = "" if folder == "." else f"cd {shlex.quote(folder)} && "
        run = new_run(self.tool, moved + shlex.join(self.typed), folder)
        run["targets"], run["options"] = sorted(targets), sorted(options)
        return run


def calls_in(line: str, folder: str) -> list[Call]:
    try:
        commands = [command for command in shell.commands(line) if command.words]
    except shell.Unparsable:
        return []
    calls: list[Call] = []
    for at, command in enumerate(commands):
        if command.words[0] in ("cd", "pushd"):
            folder = os.path.join(folder, os.path.expanduser([*command.words, "~"][1]))
        elif command.words[0] == "git" and {*command.words[1:2]} & {*_TREE_MOVERS}:
            calls.clear()  # `git stash; pytest; git stash pop` tested files that are gone again.
        elif call := _call(command, folder):
            _attribute_status(call, line, commands[:at], is_last=command is commands[-1])
            calls.append(call)
    # After `(cd a; pytest)` the shell is back where it was, and the parser does not tell us.
    return calls[:1] if "(cd " in line or "popd" in line else calls


def located(repository: Repository, folder: str, name: str) -> str:
    """A file or a test's id, from the root."""
    path, separator, rest = name.partition("::")
    return repository.relative(os.path.join(folder, path)) + separator + rest


def test_id(folders: list[str], dotted: str) -> str:
    """unittest's `tests.test_a.Case.test_b` as `/…/tests/test_a.py::Case::test_b`."""
    parts = dotted.split(".")
    for length in range(len(parts), 0, -1):
        for folder in folders:
            if os.path.isfile(path := os.path.join(folder, *parts[:length]) + ".py"):
                return "::".join([path, *parts[length:]])
    return dotted


def _call(command: shell.Command, folder: str) -> Call | None:
    typed, words = command.spellings[0], command.words
    if words[:3] == ["coverage", "run", "-m"]:
        words = words[3:]
    if not words or {*_CHECKS_NOTHING.split()} & {*words}:
        return None
    tool, arguments = _tool(words, typed)
    if "--directory" in typed[:-1] and "--directory" not in words:
        folder = os.path.join(folder, typed[typed.index("--directory") + 1])
    if "xargs" in typed:
        arguments = [*arguments, "$stdin"]
    return Call(tool, arguments, typed, folder) if tool and os.path.isdir(folder) else None


def _tool(words: list[str], typed: list[str]) -> tuple[str, list[str]]:
    program, verb = words[0], "".join(words[1:2])
    if program in ("pytest", "py.test", "unittest", "mypy", *_PROGRAMS):
        return program.replace(".", ""), words[1:]
    if program == "ruff" and verb in ("check", "format"):
        return f"ruff {verb}", words[2:]
    if program in _PACKAGE_MANAGERS:
        rest = words[2:] if verb in ("run", "run-script") else words[1:]
        if rest[:1] in (["vitest"], ["jest"]):
            return rest[0], rest[1:]
        script = "test" if rest[:1] == ["t"] else "".join(rest[:1])
        known = script == "install" or script.startswith((*_SCRIPT_WORDS, "typecheck"))
        return f"{program} {script}" if known else "", rest[1:]
    if verb in _SUBCOMMANDS.get(program, "").split():
        return f"{program} {verb}", words[2:]
    if program == "python" and os.path.basename(verb).startswith("test") and verb.endswith(".py"):
        return "unittest", [verb] if len(words) == 2 else [
            "::".join(words[1:3]).replace("::-v", "")
        ]
    at = 1 if program in ("sh", "bash") else 0
    script = "".join(words[1:2] if at else typed[-len(words) :][:1])
    is_local = ("/" in script or at) and not os.path.isabs(script) and "/bin/" not in script
    if is_local and not _SCRIPT_WORDS.isdisjoint(re.split(r"[/._-]", script)):
        return os.path.normpath(script), words[at + 1 :]
    return "", []


def _attribute_status(call: Call, line: str, before: list[shell.Command], is_last: bool) -> None:
    joints = line.strip().replace(">&", "").replace("&>", "").replace("\\\n", "")
    joints = joints.replace("&&", "")
    chained = not any(sign in joints for sign in ("|", ";", "&", "\n", "$(", "`", "! "))
    ends_line = is_last and not any(sign in joints for sign in ("||", "&", "! ", "if "))
    call.owns_success = chained or ends_line
    call.owns_failure = ends_line and all(command.words[0] in _PREPARATIONS for command in before)


def _split(call: Call) -> tuple[list[str], list[str]]:
    """The targets, and the options that matter as `name` or `name=value`."""
    with_value = _WITH_VALUE.get(call.tool.partition(" ")[0], "").split()
    targets, options = [], []
    words = iter(call.arguments)
    for word in words:
        if call.tool not in READ_IN_DETAIL and word.removeprefix("-j").isdecimal():
            continue  # The number of jobs.
        if not word.startswith("-"):
            targets += _expanded(call, word)
            continue
        name, _, value = word.partition("=")
        if word[:2] in with_value and word[2:]:
            name, value = word[:2], word[2:].removeprefix("=")
        elif word in with_value:
            value = next(words, "")
        is_cluster = word == "--" or (not value and set(name[1:]) <= set("qvxslj"))
        is_cosmetic = name in _COSMETIC.split() and (call.tool in READ_IN_DETAIL or name[2:])
        if not (is_cluster or is_cosmetic):
            options.append(f"{name}={value}" if value else name)
    return targets, options


def _expanded(call: Call, word: str) -> list[str]:
    if "*" not in word or "::" in word or call.tool not in READ_IN_DETAIL:
        return [word]
    import glob

    return glob.glob(word, root_dir=call.folder) or [word]


def _testpaths(folder: str) -> list[str]:
    """What a bare `pytest` collects. A TOML parser would cost half a Python start."""
    for name in _PYTEST_CONFIGS:
        text = text_of(os.path.join(folder, name))
        if "testpaths" in text:
            value = re.search(r"(?m)^testpaths\s*=[ \t]*(\[[^\]]*|.*(?:\n[ \t]+\S.*)*)", text)
            words = re.findall(r"""[^\s,"'\[]+""", value[1] if value else "")
            return [word.partition("*")[0] or "." for word in words]
    return []


def _unittest_targets(call: Call, targets: list[str], options: list[str]) -> list[str]:
    starts = [option for option in options if option.startswith(("-s=", "--start-directory="))]
    options[:] = [option for option in options if option not in starts]
    if targets[:1] == ["discover"] or starts:
        rest = [target for target in targets if target != "discover"]
        options += [f"-p={pattern}" for pattern in rest[1:2]]
        return [start.partition("=")[2] for start in starts] or rest[:1]
    return [target if ".py" in target else test_id([call.folder], target) for target in targets]
