"""Says on stderr what a long run is doing."""

import shutil
import sys
import time

from cadence.views.text import printable

_QUIET_SECONDS = 1
_REPEAT_SECONDS = 15


class Ticker:
    """One line that is rewritten on a terminal. In a log, a line now and then."""

    def __init__(self) -> None:
        self._start = self._shown_at = time.monotonic()
        self._shown = ""

    def __enter__(self) -> "Ticker":
        return self

    def __exit__(self, *error: object) -> None:
        if self._shown and sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def __call__(self, doing: str) -> None:
        now = time.monotonic()
        line = f"{printable(doing)} ({now - self._start:.0f} s)"
        pause = _REPEAT_SECONDS if doing == self._shown else _QUIET_SECONDS
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\x1b[K{line[:width]}", end="", file=sys.stderr, flush=True)
        elif now - self._shown_at >= pause or not self._shown:
            print(line, file=sys.stderr, flush=True)
        else:
            return
        self._shown, self._shown_at = doing, now
