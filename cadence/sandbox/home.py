"""A run's own HOME and temp folder."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from cadence.sandbox.conditions import Conditions
from cadence.sandbox.copying.stand_ins import link_entries, open_up

_XDG_FOLDERS = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


def real_home() -> Path:
    return Path(os.path.expanduser("~")).resolve()


class Home:
    def __init__(self, folder: Path, conditions: Conditions) -> None:
        self.folder, self.conditions = folder, conditions
        self._home, self.temp = folder / "home", folder / "tmp"
        self._home.mkdir(parents=True)
        self.temp.mkdir()
        if conditions.real_home:
            link_entries(real_home(), self._home)
            for path in sorted(map(Path, conditions.opened)):
                if path.is_relative_to(real_home()):
                    open_up(real_home(), self._home, path)

    @property
    def aliases(self) -> dict[str, str]:
        """What each of the two stands for. A test's id may hold either."""
        return {str(self._home): os.path.expanduser("~"), str(self.temp): tempfile.gettempdir()}

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        ours = dict(env)
        for name in _XDG_FOLDERS:
            real = Path(ours.pop(name, "")).resolve()
            if name in env and self.conditions.real_home:
                is_at_home = real.is_relative_to(real_home())
                ours[name] = str(self._home / real.relative_to(real_home()) if is_at_home else real)
        homes = ("HOME", "USERPROFILE") if os.name == "nt" else ("HOME",)
        ours |= dict.fromkeys(homes, str(self._home))
        return ours | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.temp))
