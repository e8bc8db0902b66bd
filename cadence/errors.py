"""Expected failures. Each carries its exit code and the user's next step."""


class CadenceError(Exception):
    """Cadence refuses to go on."""

    exit_code = 1

    def __init__(self, message: str, next_step: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.message}\nNext: {self.next_step}" if self.next_step else self.message


class UsageError(CadenceError):
    """An argument is wrong, or names something that does not exist."""

    exit_code = 2


class FormatError(CadenceError):
    """A file cannot be read as what it should be."""

    def __init__(self, path: object, line: int | None, problem: str, next_step: str) -> None:
        where = f"{path}:{line}" if line else str(path)
        super().__init__(f"{where}: {problem}", next_step)
        self.path = str(path)
        self.line = line


class NoProjectError(CadenceError):
    """The folder belongs to no Cadence project, or to no git repository."""


class NoDraftError(CadenceError):
    """There is no DRAFT to work on."""
