"""The TypeScript tool's bypass flags. Each stands for a waiver, and is recorded as one."""

from collections.abc import Iterable

from cadence.model.loop import Waiver

EVERY_GATE = "*"
BYPASSES = {
    "spec": {"--allow-spec-review-failure": "spec-review"},
    "approve": {
        "--no-approve": "approve",
        "--allow-auto-complex": "soft-cap",
        "--allow-plan-review-failure": "plan-review",
    },
    "task": {
        "--allow-per-task-failure": "per-task-verify",
        "--allow-boundary-breach": "boundary-scan",
    },
    "settle": {
        "--force": EVERY_GATE,
        "--pass-all": "evidence-floor",
        "--no-interactive": "interactive-verdict",
        "--allow-auto-complex": "soft-cap",
        "--allow-stale-draft": "draft-read",
        "--allow-open-tasks": "structural-verifier",
        "--allow-boundary-scan-failure": "boundary-scan",
        "--allow-skill-audit-miss": "skill-audit",
        "--allow-failing-build": "build-test-must-pass",
        "--allow-missing-coverage": "test-coverage",
        "--allow-verifier-failure": "deep-verify",
        "--allow-code-review-failure": "code-review",
        "--allow-security-audit-failure": "security-audit",
    },
}
_GATES = {flag: gate for flags in BYPASSES.values() for flag, gate in flags.items()}


def waivers_for(flags: Iterable[str], reason: str = "") -> list[Waiver]:
    return [
        Waiver(
            _GATES[flag],
            f"{reason} ({flag})" if reason else f"given as {flag}",
            outage_only=flag == "--allow-verifier-failure",
        )
        for flag in flags
    ]
