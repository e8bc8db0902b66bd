"""The reviewer on Anthropic's Messages API."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from cadence.hookspecs import hookimpl
from cadence.model.config import ReviewerSettings
from cadence.model.review import Prompt, Reviewer, ReviewerError
from cadence.reviewers import service

DEFAULT_MODEL = "claude-sonnet-5-6"
KEY = "ANTHROPIC_API_KEY"
_MAX_TOKENS = 16_000


@hookimpl
def cadence_reviewer(settings: ReviewerSettings) -> Reviewer | None:
    if settings.provider != "anthropic":
        return None
    if not service.key_in(KEY):
        raise ReviewerError("The anthropic reviewer has no key.", f"Set {KEY}.")
    service.require("anthropic")
    return AnthropicReviewer(settings, settings.model or DEFAULT_MODEL)


@dataclass(frozen=True)
class AnthropicReviewer:
    settings: ReviewerSettings
    model: str

    @property
    def name(self) -> str:
        return f"anthropic/{self.model}"

    def ask(self, prompt: Prompt, tick: Callable[[], None]) -> str:
        import anthropic

        hooks = {"response": [service.forbid_long_wait]}
        url = self.settings.base_url or os.environ.get("ANTHROPIC_BASE_URL", "")
        client = anthropic.Anthropic(
            api_key=service.key_in(KEY),
            base_url=self.settings.base_url or None,
            timeout=self.settings.timeout,
            http_client=anthropic.DefaultHttpxClient(
                event_hooks=hooks, mounts=service.direct_routes(url)
            ),
        )

        def create() -> anthropic.types.Message:
            return client.messages.create(
                model=self.model,
                max_tokens=_MAX_TOKENS,
                system=prompt.instructions,
                messages=[{"role": "user", "content": prompt.data}],
                output_config={"format": {"type": "json_schema", "schema": prompt.schema}},
            )

        with client, service.explained(anthropic, self.name, KEY, self.settings):
            message = service.within(self.settings.timeout, create, tick)
            if message.stop_reason == "refusal":
                raise service.declined(self.name)
            if message.stop_reason != "end_turn":
                raise service.cut_short(self.name, message.stop_reason)
            return "".join(block.text for block in message.content if block.type == "text")
