"""The reviewer on OpenAI's Chat Completions API, which servers of local models offer too."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cadence.hookspecs import hookimpl
from cadence.model.config import ReviewerSettings
from cadence.model.review import Prompt, Reviewer, ReviewerError
from cadence.reviewers import service

if TYPE_CHECKING:
    from openai import OpenAI
    from openai.types.chat import ChatCompletion, ChatCompletionMessageParam

KEY = "OPENAI_API_KEY"
_FINISHED = ("stop", "eos", "eos_token")
"""How OpenAI, Together and Text Generation Inference say that the model ended its reply."""
# Tokenizers first split text into such pieces, and then spend one token or more on each: letters
# with the sign or space before them, up to three digits, or a run of signs. All that is not
# ASCII counts as a letter, so that vowel marks do not split a word.
_PIECE = re.compile(r"[ -/:-@\[-`{-~]?[A-Za-z\x80-\U0010ffff]+|[0-9]{1,3}|[!-/:-@\[-`{-~]+")
_LEAST_TOKENS_PER_PIECE = 0.8


@hookimpl
def cadence_reviewer(settings: ReviewerSettings) -> Reviewer | None:
    if settings.provider not in ("openai", "local"):
        return None
    if not settings.model:
        raise ReviewerError("The reviewer has no model.", "Set `reviewer.model`.")
    if settings.provider == "local" and not settings.base_url:
        # Code meant for a local model must never go to the client's default address.
        raise ReviewerError("The local reviewer has no address.", "Set `reviewer.base_url`.")
    if not (service.key_in(KEY) or settings.base_url or os.environ.get("OPENAI_BASE_URL")):
        step = f"Set {KEY}, or `reviewer.base_url` for a server that needs none."
        raise ReviewerError("The openai reviewer has no key.", step)
    service.require("openai")
    return OpenAIReviewer(settings)


@dataclass(frozen=True)
class OpenAIReviewer:
    settings: ReviewerSettings

    @property
    def name(self) -> str:
        return f"{self.settings.provider}/{self.settings.model}"

    def ask(self, prompt: Prompt, tick: Callable[[], None]) -> str:
        import openai

        # The key is for OpenAI, not for whichever server a project calls local.
        key = service.key_in(KEY) if self.settings.provider == "openai" else ""
        url = self.settings.base_url or os.environ.get("OPENAI_BASE_URL", "")
        client = openai.OpenAI(
            # The client insists on a key, though most local servers want none.
            api_key=key or "none",
            base_url=self.settings.base_url or None,
            timeout=self.settings.timeout,
            http_client=openai.DefaultHttpxClient(
                event_hooks={"response": [service.forbid_long_wait]},
                mounts=service.direct_routes(url),
            ),
        )
        with client, service.explained(openai, self.name, KEY, self.settings):
            reply = service.within(self.settings.timeout, lambda: self._send(client, prompt), tick)
            choice = reply.choices[0]
            if choice.message.refusal or choice.finish_reason == "content_filter":
                raise service.declined(self.name)
            if choice.finish_reason not in _FINISHED:
                raise service.cut_short(self.name, choice.finish_reason)
            self._check_read_whole(prompt, reply.usage.prompt_tokens if reply.usage else 0)
            return choice.message.content or ""

    def _send(self, client: "OpenAI", prompt: Prompt) -> "ChatCompletion":
        import openai

        messages: list[ChatCompletionMessageParam] = [
            {"role": "system", "content": prompt.instructions},
            {"role": "user", "content": prompt.data},
        ]
        try:
            return client.chat.completions.create(
                model=self.settings.model,
                messages=messages,
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "review", "strict": True, "schema": prompt.schema},
                },
            )
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if not re.search("response_format|json_schema", error.message):
                raise
        # This server takes no schema. The instructions give the form too, and we check it.
        return client.chat.completions.create(model=self.settings.model, messages=messages)

    def _check_read_whole(self, prompt: Prompt, tokens: int) -> None:
        """Some local servers drop what exceeds their context. They count what they kept."""
        pieces = len(_PIECE.findall(prompt.instructions + prompt.data))
        if tokens and tokens < pieces * _LEAST_TOKENS_PER_PIECE:
            raise ReviewerError(
                f"{self.name} read only {tokens:,} tokens of about {pieces:,} or more.",
                "Give the server a larger context, or lower `reviewer.max_bytes`.",
            )
