"""Our block in CLAUDE.md or AGENTS.md. The markers are the TypeScript tool's, so we replace its."""

import re

NAMES = ("CLAUDE.md", "AGENTS.md")
_START, _END = "<!-- cadence:managed:start -->", "<!-- cadence:managed:end -->"
_BLOCK = re.compile(f"{_START}(?:[^<]++|(?!{_START})<)*?{_END}")
_OURS = f"""\
{_START}
## Cadence

Work here is planned in a DRAFT, and is done only when `cadence settle` accepts it.

- `cadence next` gives the next command.
- Link each test to its criterion with `@pytest.mark.ac("AC-1")`, and run `cadence verify coverage`.
- Never weaken a criterion or a test, and leave waivers and attestations to the user.
- If the work cannot be done, say so: `cadence block TASK --notes "why"`.
{_END}"""


def with_block(text: str) -> str:
    if _BLOCK.search(text):
        return _BLOCK.sub(lambda _: _OURS, text, count=1)
    return f"{text.rstrip()}\n\n{_OURS}\n" if text.strip() else f"{_OURS}\n"


def own_words(text: str) -> list[str]:
    return _BLOCK.sub("", text).split()
