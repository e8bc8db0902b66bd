"""How much of what the stories require is recalled, and how much of what they forbid."""

import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests.memory.agent import PROJECT, Agent
from tests.memory.stories import STORIES
from tests.support.repo import Repo


def play(story):
    with tempfile.TemporaryDirectory() as name:
        os.environ |= {"HOME": name, "CADENCE_MEMORY_DIR": f"{name}/memory"}
        (Path(name) / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.invalid\n"
        )
        return list(story(Agent(Repo(Path(name, "project").resolve()).base(PROJECT))))


def main():
    sessions = [(story.__name__, told) for story in STORIES for told in play(story)]
    for name, told in sessions:
        if told.missed or told.leaked:
            print(f"{name}: missed {told.missed}, wrongly recalled {told.leaked}")
    must, never, missed, leaked = (
        sum(len(getattr(told, part)) for _, told in sessions)
        for part in ("must", "must_not", "missed", "leaked")
    )
    print(f"{len(STORIES)} stories, {len(sessions)} briefs")
    print(f"recalled: {must - missed} of {must} required ({1 - missed / must:.0%})")
    print(f"wrongly recalled: {leaked} of {never} forbidden ({leaked / never:.0%})")


if __name__ == "__main__":
    main()
