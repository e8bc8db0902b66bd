"""The simple commands that a line of shell would run.

shlex cannot tell them: it knows no here-documents and no `$(...)`, and agents write both in
every commit message.
"""

from __future__ import annotations

import re

_GAP = re.compile(r"(?:[ \t\r]|\\\n)*(?:#[^\n]*)?")
_OPERATOR = re.compile(r"\d*(<<<|<<-?|[<>]&|&?>[>|]?(?!\()|<(?!\())|([;&|\n()])")
_BARE = re.compile(r"""[^ \t\r\n;&|()<>'"\\`$]+""")
_QUOTED = re.compile(r'[^"\\`$]+')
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
    **dict.fromkeys(("poetry run", "pdm run", "pipenv run", "hatch run", "python -m"), ""),
}
_GIT_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env"


class Unparsable(ValueError):
    """A quote or a bracket is never closed."""


class Command:
    def __init__(self, typed: list[str], redirects: list[str]) -> None:
        self.redirects = redirects
        """The files that its output goes to."""
        self.spellings = [typed]
        """As typed, and then with each wrapper, folder or global git option taken off."""
        while (inner := _unwrapped(self.spellings[-1])) != self.spellings[-1]:
            self.spellings.append(inner)
        self.words = self.spellings[-1]

    def starts(self, *words: str) -> bool:
        return tuple(self.words[: len(words)]) == words


def commands(line: str) -> list[Command]:
    reader = _Reader(line)
    try:
        reader.read_list()
    except RecursionError:
        raise Unparsable("it nests too deeply") from None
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
        if (wrapper := " ".join(words[:length])) in _WRAPPERS:
            return _after_options(words[length:], _WRAPPERS[wrapper])[wrapper == "timeout" :]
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


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.found: list[Command] = []
        self.heredocs: list[tuple[str, list[str]]] = []

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def read_list(self, nested: bool = False) -> None:
        while separator := self.read_command():
            if separator == "\n":
                self.skip_heredocs()
            elif separator == "(":
                self.read_list(nested=True)
            elif separator == ")" and nested:
                return
        if nested:
            raise Unparsable("a bracket is never closed")

    def read_command(self) -> str:
        """Read up to a separator, and return that."""
        words: list[str] = []
        redirects: list[str] = []
        separator = ""
        while not separator and self.take(_GAP) and self.at < len(self.text):
            if not (operator := self.take(_OPERATOR)):
                word = self.read_word()
                words += [word] if words or word not in _KEYWORDS else []
            elif not (separator := operator[2] or ""):
                redirects += self.read_redirect(operator[1], words)
        if words or redirects:
            self.found.append(command := Command(words, redirects))
            self.found += commands(_script_of(command.words))
        return separator

    def read_redirect(self, operator: str, words: list[str]) -> list[str]:
        self.take(_GAP)
        target = self.read_word()
        if operator in ("<<", "<<-") and not target.isdigit():
            self.heredocs.append((target, words))
        is_stream = target == "/dev/null" or (operator == ">&" and target.strip("012-") == "")
        return [target] if ">" in operator and not is_stream else []

    def skip_heredocs(self) -> None:
        for delimiter, words in self.heredocs:
            closing = re.compile(rf"^\t*{re.escape(delimiter)}\r?$", re.MULTILINE)
            end = closing.search(self.text, self.at)
            if len(words) == 1 and words[0] in _SHELLS:
                self.found += commands(self.text[self.at : end.start() if end else None])
            self.at = end.end() if end else len(self.text)
        self.heredocs.clear()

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
        found = self.take(re.compile(r"'([^']*)'|\$'((?:[^'\\]|\\.)*)'", re.DOTALL))
        if not found:
            raise Unparsable("a quote is never closed")
        return found[1] or found[2] or ""

    def read_double_quoted(self) -> str:
        self.at += 1
        parts = []
        while not self.text.startswith('"', self.at):
            if self.at >= len(self.text):
                raise Unparsable("a quote is never closed")
            parts.append(plain[0] if (plain := self.take(_QUOTED)) else self.read_special())
        self.at += 1
        return "".join(parts)

    def read_special(self) -> str:
        """An escape, a substitution or a plain dollar sign."""
        start, first, second = self.at, self.text[self.at], self.text[self.at + 1 : self.at + 2]
        if first == "\\":
            self.at += 2
            return second.strip("\n")
        if first == "`":
            if (end := self.text.find("`", start + 1)) < 0:
                raise Unparsable("a backtick is never closed")
            self.found += commands(self.text[start + 1 : end])
            self.at = end + 1
        elif second == "(":
            self.at += 2
            self.read_list(nested=True)
        else:
            self.at += 1
        return self.text[start : self.at]
