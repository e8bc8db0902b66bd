"""The rules that a project declares, read so that one mistake spoils only itself."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from cadence.errors import CadenceError
from cadence.formats.settings import hook_rules
from cadence.formats.text.decoding import toml_table
from cadence.hook_policy.decisions.bounds import CONFIG
from cadence.model.hooks import Rule
from cadence.workspace.files import MAX_BYTES, read_text

_HALTS = re.compile(rb'\bcontinue"?\s*[=:]\s*"?false')


@dataclass
class Declared:
    rules: list[Rule] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def read_config(self, root: Path) -> None:
        try:
            data = toml_table(read_text(root / CONFIG)) if (root / CONFIG).exists() else {}
        except (CadenceError, ValueError) as error:
            self.unreadable(root, CONFIG, error)
            return
        self.add(data.get("hooks"), "config.toml", CONFIG)

    def add(self, declared: object, source: str, file: str) -> None:
        for name, data in hook_rules.numbered(declared, source):
            try:
                self.rules.append(hook_rules.parse_rule(data, name, may_grant=file == CONFIG))
            except ValueError as error:
                self.problems.append(f"{name} cannot be read. {error}")
                if not hook_rules.is_harmless(data):
                    self.rules.append(_stand_in(name, file, error))

    def unreadable(self, root: Path, file: str, error: Exception) -> None:
        """If the file that cannot be read seems to restrict the agent, everything is denied."""
        try:
            with (root / file).open("rb") as source:
                # Without its NULs, UTF-16 can be searched too.
                lines = source.read(MAX_BYTES).replace(b"\0", b"").lower().splitlines()
        except OSError:
            return
        live = b"\n".join(line for line in lines if not line.lstrip().startswith(b"#"))
        restricts = b"decision" in live and any(
            word.encode() in live for word in hook_rules.RESTRICTIONS
        )
        if restricts or _HALTS.search(live):
            self.rules.append(_stand_in(f"the rules in {file}", file, error))


def _stand_in(name: str, file: str, error: Exception) -> Rule:
    said = str(error)
    message = f"{said}{'' if said.endswith(('.', '?')) else '.'} Correct {file} first."
    rule = hook_rules.parse_rule(
        {"decision": "deny_tool", "message": message}, name, may_grant=False
    )
    rule["mend"] = file
    return rule
