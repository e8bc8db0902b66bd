"""Lets a run write behind a link, by putting a stand-in there. The real files stay read-only."""

import os
import shutil
from pathlib import Path

from cadence.sandbox.copying.selection import MOST_LARGE_BYTES


def link_entries(real: Path, stand_in: Path) -> None:
    for name in os.listdir(real) if os.access(real, os.R_OK | os.X_OK) else ():
        (stand_in / name).symlink_to(real / name)


def open_up(real_top: Path, top: Path, written: Path) -> None:
    """Make the twin under `top` of a path under `real_top` writable.

    For `data/a/new.csv` with `data` linked, `data` and `data/a` become folders of links. If the
    file exists, it is copied.
    """
    real, twin = real_top, top
    for part in written.relative_to(real_top).parts:
        real, twin = real / part, twin / part
        if not twin.is_symlink():
            continue
        if real.is_dir():
            twin.unlink()
            twin.mkdir()
            link_entries(real, twin)
        elif (
            real.is_file() and os.access(real, os.R_OK) and real.stat().st_size <= MOST_LARGE_BYTES
        ):
            twin.unlink()
            shutil.copy2(real, twin)
        else:
            return
