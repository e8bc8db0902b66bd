"""The simple commands that a line of shell would run.

shlex cannot tell them: it knows no here-documents and no `$(...)`, and agents write both in
every commit message.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_GAP = re.compile(r"(?:[ \t\r]|\\\n)*(?:#[^\n]*)?")
_OPERATOR = re.compile(r"\d*(<<<|<<-?|[<>]&|&?>[>|]?(?!\()|<(?!\())|([;&|\n()])")
_BARE = re.compile(r"""[^ \t\r\n;&|()<>'"\\`$]+""")
# A group under `*+` or `++` is atomic, because Python before 3.11.5 mismatches any other.
_QUOTED = re.compile(r'(?>[^"\\`$]++|\\[^"\\`$\n])++')
_LINE = re.compile(r"([^\n]*)\n?")
# After a first bracket. Compiled on demand, as these are rare.
_ARITHMETIC = r"\((?>[^()`]++|(?<!\$)\([^()`]*+\))*+\)\)"
_SINGLE_QUOTED = r"(?s)'([^']*)'|\$'((?>[^'\\]++|\\.)*+)'"
_KEYWORDS = ("!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done")
_SHELLS = ("sh", "bash", "zsh", "dash")
# Programs that run the rest of their arguments, each with its options that take a value.
_WRAPPERS = {
    "command": "",
    "env": "-u -C",
    "exec": "",
    "nice": "-n",
    "nohup": "",
    "sudo": "-u -g",
    "time": "",
    "timeout": "-s -k",
    "xargs": "-n -I -P -L -d",
    "uvx": "--from --with --python -p",
    "uv run": "--with --python -p --project --directory --group --extra --package",
    **dict.fromkeys(("npx", "bunx", "npm exec"), "-p --package -w --workspace --prefix"),
    **dict.fromkeys(("pnpm exec", "yarn exec"), ""),
    **dict.fromkeys(("poetry run", "pdm run", "pipenv run", "hatch run", "python -m"), ""),
}
_GIT_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env"
_TOO_LARGE = "it is too long, or nests too deeply"
_MOST_PIECES = 500_000
_MOST_WRAPPERS = 100
_MOST_SCRIPTS = 8
"""One inside another. Each is read again, so their cost doubles with the depth."""


class Unparsable(ValueError):
    """A quote or a bracket is never closed, or the line is past a limit."""

    def __init__(self, problem: str, found: list[Command]) -> None:
        super().__init__(problem)
        self.found = found
        """What could be read. A shell runs the lines before a mistake."""
        self.is_too_large = problem == _TOO_LARGE
        """If so, a shell would run the rest too."""


class Command:
    """One program with its arguments, such as `pytest -q` in `cd api && pytest -q | tail`."""

    def __init__(self, typed: list[str], redirects: list[str]) -> None:
        self.redirects = redirects
        """The files that its output goes to."""
        self.inputs: list[str] = []
        """The files that its input comes from."""
        self.spellings = [typed]
        """As typed, and then with each wrapper, folder or global git option taken off."""
        inner = _unwrapped(typed)
        while inner != self.spellings[-1]:
            self.spellings.append(inner)
            if len(self.spellings) > _MOST_WRAPPERS:
                raise RecursionError
            inner = _unwrapped(inner)
        self.words = self.spellings[-1]

    def starts(self, *words: str) -> bool:
        return tuple(self.words[: len(words)]) == words


def commands(line: str) -> list[Command]:
    """Every command, however deeply it is nested. It raises `Unparsable` with those it found."""
    reader = _Reader()
    try:
        reader.read_apart(line, reader.read_list)
    except RecursionError:
        reader.problem = _TOO_LARGE
    if reader.problem:
        raise Unparsable(reader.problem, reader.found)
    return reader.found


def _unwrapped(words: list[str]) -> list[str]:
    if not words:
        return words
    if "=" in words[0] and words[0].partition("=")[0].isidentifier():
        return words[1:]
    program = words[0].rpartition("/")[2]
    program = "python" if program.rstrip("0123456789.") == "python" else program
    if program != words[0]:
        return [program, *words[1:]]
    if program == "git":
        return ["git", *_after_options(words[1:], _GIT_OPTIONS)]
    for length in (1, 2):
        wrapper = " ".join(words[:length])
        if wrapper in _WRAPPERS:
            rest = _after_options(words[length:], _WRAPPERS[wrapper])
            return rest[1:] if wrapper == "timeout" else rest  # As in `timeout 5 pytest`.
    return words


def _after_options(words: list[str], with_value: str) -> list[str]:
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in with_value.split() else 1
    return words[at:]


def _script_of(words: list[str]) -> str:
    """The text that `eval` or `sh -c` would run."""
    if words[:1] == ["eval"]:
        return " ".join(words[1:])
    if words and words[0] in _SHELLS:
        for at, word in enumerate(words[:-1]):
            if word.startswith("-") and not word.startswith("--") and "c" in word:
                return words[at + 1]
    return ""


def _runs_its_input(words: list[str]) -> bool:
    program, *options = Command(words, []).words or [""]
    return program in _SHELLS and all(option.startswith("-") for option in options)


class _Reader:
    """Reads a line from left to right, and gathers its commands in `found`.

    Each `read_` method takes one construct at the position `at`, and moves past it. A substitution,
    or the script of `sh -c`, is read too: `echo "$(rm a)"` gives `rm a` and then `echo`.
    """

    def __init__(self) -> None:
        self.text, self.at, self.problem = "", 0, ""
        self.depth = self.pieces = 0
        self.found: list[Command] = []
        self.heredocs: list[tuple[str, bool, list[str]]] = []
        """Each one's delimiter, whether that is quoted, and its command."""

    def read_apart(self, text: str, read: Callable[[], object]) -> None:
        """Read a text of its own. A mistake in it does not end the script around it."""
        if self.depth > _MOST_SCRIPTS:
            raise RecursionError
        outer = self.text, self.at, self.heredocs, self.depth
        self.text, self.at, self.heredocs, self.depth = text, 0, [], self.depth + 1
        try:
            read()
        except SyntaxError as error:
            self.problem = error.msg
        self.text, self.at, self.heredocs, self.depth = outer

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self.pieces += 1
        if self.pieces > _MOST_PIECES:
            raise RecursionError
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def read_list(self, nested: bool = False) -> None:
        is_double = nested and self.text.startswith("(", self.at)
        if is_double and self.take(re.compile(_ARITHMETIC)):
            return
        for separator in iter(self.read_command, ""):
            if separator == "\n":
                self.read_heredocs()
            elif separator == "(":
                self.read_list(nested=True)
            elif separator == ")" and nested:
                return
        if nested:
            raise SyntaxError("a bracket is never closed")

    def read_command(self) -> str:
        """Read up to a separator, and return that."""
        words: list[str] = []
        redirects: list[str] = []
        inputs: list[str] = []
        separator = ""
        while not separator and self.take(_GAP) and self.at < len(self.text):
            if not (operator := self.take(_OPERATOR)):
                word = self.read_word()
                if words or word not in _KEYWORDS:
                    words.append(word)
            elif operator[1] == "<":
                self.take(_GAP)
                inputs.append(self.read_word())
            elif operator[2]:
                separator = operator[2]
            else:
                redirects += self.read_redirect(operator[1], words)
        if words or redirects or inputs:
            command = Command(words, redirects)
            self.found.append(command)
            command.inputs = inputs
            if script := _script_of(command.words):
                self.read_apart(script, self.read_list)
        return separator

    def read_redirect(self, operator: str, words: list[str]) -> list[str]:
        self.take(_GAP)
        start, target = self.at, self.read_word()
        if operator in ("<<", "<<-"):
            self.heredocs.append((target, target != self.text[start : self.at], words))
        elif operator == "<<<" and _runs_its_input(words):
            self.read_apart(target, self.read_list)
        is_stream = operator == ">&" and not target.strip("0123456789-")
        return [target] if ">" in operator and target != "/dev/null" and not is_stream else []

    def read_heredocs(self) -> None:
        for delimiter, is_quoted, words in self.heredocs:
            start = end = self.at
            while end < len(self.text):
                line = self.take(_LINE)
                if not line or line[1].strip("\t\r") == delimiter:
                    break
                end = self.at
            if _runs_its_input(words):
                self.read_apart(self.text[start:end], self.read_list)
            elif not is_quoted:
                self.read_apart(self.text[start:end], self.read_substitutions)
        self.heredocs.clear()

    def read_substitutions(self) -> None:
        while self.take(re.compile(r"[^\\`$]*")) and self.at < len(self.text):
            self.read_special()

    def read_word(self) -> str:
        parts = []
        while self.at < len(self.text):
            if bare := self.take(_BARE):
                parts.append(bare[0])
            elif self.text.startswith(("'", "$'"), self.at):
                parts.append(self.read_single_quoted())
            elif self.text[self.at] == '"':
                parts.append(self.read_double_quoted())
            elif self.text[self.at] in "\\`$" or self.text.startswith(("<(", ">("), self.at):
                parts.append(self.read_special())
            else:
                break
        return "".join(parts)

    def read_single_quoted(self) -> str:
        if not (found := self.take(re.compile(_SINGLE_QUOTED))):
            raise SyntaxError("a quote is never closed")
        return found[1] or found[2] or ""

    def read_double_quoted(self) -> str:
        self.at += 1
        parts = []
        while not self.text.startswith('"', self.at):
            if self.at >= len(self.text):
                raise SyntaxError("a quote is never closed")
            plain = self.take(_QUOTED)
            parts.append(plain[0] if plain else self.read_special())
        self.at += 1
        return "".join(parts)

    def read_special(self) -> str:
        """An escape, a substitution or a plain dollar sign."""
        start, first, second = self.at, self.text[self.at], self.text[self.at + 1 : self.at + 2]
        if first == "\\":
            self.at += 2
            return second.strip("\n")
        if first == "`":
            end = self.text.find("`", start + 1)
            if end < 0:
                raise SyntaxError("a backtick is never closed")
            self.read_apart(self.text[start + 1 : end], self.read_list)
            self.at = end + 1
        elif second == "(":
            self.at += 2
            self.read_list(nested=True)
        else:
            self.at += 1
        return self.text[start : self.at]
