"""Registers the adapters and their reviewers, as a third party's would be."""

from cadence.hookspecs import Host, Reviewer, ReviewerSettings, hookimpl
from cadence_hosts._reviewer import find_reviewer
from cadence_hosts.claude_code import ClaudeCode
from cadence_hosts.claude_code._reviewer import ClaudeReviewer
from cadence_hosts.codex import Codex
from cadence_hosts.codex._reviewer import CodexReviewer


@hookimpl
def cadence_hosts() -> list[Host]:
    return [ClaudeCode(), Codex()]


# Last, so that another plugin can take over one of these names.
@hookimpl(trylast=True)
def cadence_reviewer(settings: ReviewerSettings) -> Reviewer | None:
    return find_reviewer(settings, [ClaudeReviewer, CodexReviewer])
