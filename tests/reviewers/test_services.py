"""The official clients, against servers on loopback."""

import subprocess
import sys
import time

import pytest

from cadence.model.review import Prompt, ReviewerError
from cadence.reviewers.findings import SCHEMA
from cadence.reviewers.service import direct_routes
from tests.support.loopback import Answer, serving

PROMPT = Prompt("Review it.", '{"diff": "+x"}', SCHEMA)
CLEAN = '{"findings": []}'
SOON = {"retry-after-ms": "1"}
both = pytest.mark.parametrize("provider", ["anthropic", "openai"])


def reply(provider, stop=None, refusal=None, tokens=50):
    if provider == "anthropic":
        content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": CLEAN}]
        return Answer({"type": "message", "content": content, "stop_reason": stop or "end_turn"})
    choice = {"finish_reason": stop or "stop", "message": {"content": CLEAN, "refusal": refusal}}
    return Answer({"choices": [choice], "usage": {"prompt_tokens": tokens}})


def failure(status, message="No.", headers=SOON):
    return Answer({"error": {"message": message}}, status, headers)


@pytest.fixture
def server():
    with serving() as running:
        yield running


@pytest.fixture
def ask(find, server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy\n")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")

    def ask(provider, *answers, prompt=PROMPT, tick=lambda: None, **settings):
        server.answers = list(answers)
        reviewer = find(provider=provider, model="m", base_url=server.url, **settings)
        return reviewer.ask(prompt, tick)

    return ask


def test_anthropic_gets_instructions_apart_from_data_and_no_tools(ask, server):
    assert ask("anthropic", reply("anthropic")) == CLEAN
    [request] = server.requests
    assert request["path"] == "/v1/messages"
    assert request["headers"]["Authorization"] == "Bearer dummy"
    body = request["body"]
    assert body["system"] == PROMPT.instructions
    assert body["messages"] == [{"role": "user", "content": PROMPT.data}]
    assert body["output_config"]["format"]["schema"] == SCHEMA
    assert "tools" not in body


def test_a_local_server_needs_no_key(ask, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert ask("local", reply("openai")) == CLEAN
    body = server.requests[0]["body"]
    assert [each["content"] for each in body["messages"]] == [PROMPT.instructions, PROMPT.data]
    assert body["response_format"]["json_schema"]["schema"] == SCHEMA


def test_a_local_server_is_not_given_the_key_for_openai(ask, server):
    with pytest.raises(ReviewerError, match='use the provider "openai"'):
        ask("local", failure(401))
    assert "dummy" not in str(server.requests[0]["headers"])


def test_a_server_that_takes_no_schema_is_asked_without(ask, server):
    assert ask("openai", failure(400, "response_format is unsupported"), reply("openai")) == CLEAN
    assert "response_format" not in server.requests[1]["body"]


def test_a_server_that_drops_part_of_the_question_gives_no_review(ask):
    long = Prompt("Review it.", "word " * 9000, SCHEMA)
    with pytest.raises(ReviewerError, match="read only 4,096 tokens"):
        ask("openai", reply("openai", tokens=4096), prompt=long)


def test_code_is_counted_by_its_signs_and_the_parts_of_its_names(ask):
    code = Prompt("Review it.", 'total = order_line["unit_price"] * item_count\n' * 600, SCHEMA)
    with pytest.raises(ReviewerError, match="read only 4,096 tokens"):
        ask("local", reply("openai", tokens=4096), prompt=code)
    assert ask("local", reply("openai", tokens=7800), prompt=code) == CLEAN


@pytest.mark.parametrize("stop", ["eos", "eos_token"])
def test_other_servers_words_for_a_finished_reply_are_accepted(ask, stop):
    assert ask("local", reply("openai", stop)) == CLEAN


@pytest.mark.parametrize("provider", ["anthropic", "local"])
def test_a_server_on_loopback_is_not_reached_through_a_proxy(ask, provider, monkeypatch):
    with serving() as proxy:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert ask(provider, reply(provider)) == CLEAN
    assert proxy.requests == []


def test_only_this_machine_is_exempt_from_the_proxy():
    assert direct_routes("http://LOCALHOST:11434/v1") == {"all://localhost": None}
    assert direct_routes("http://[::1]:8000") == {"all://[::1]": None}
    assert direct_routes("https://localhost.example.com/v1") == direct_routes("") == {}


@both
def test_a_rate_limit_and_an_overload_are_waited_out(ask, server, provider, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    limited = failure(429, headers={"retry-after": "7"})
    assert ask(provider, limited, failure(529), reply(provider)) == CLEAN
    assert waits[0] == pytest.approx(7, abs=1)


@both
@pytest.mark.parametrize(
    ("answer", "said", "tries"),
    [
        (failure(429, headers={"retry-after": "90"}), "again in 90 seconds", 1),
        (failure(429, "insufficient_quota"), "billing", 3),
        (failure(429, headers={"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}), "later", 1),
        (failure(429, "Request too large for m on tokens per min"), "reviewer.max_bytes", 3),
        (failure(400, "Your credit balance is too low to access the API."), "billing", 1),
        (failure(529), "overloaded", 3),
        (failure(401, "Incorrect key: dummy"), "_API_KEY to a valid key", 1),
        (failure(404), "reviewer.model", 1),
        (failure(413), "reviewer.max_bytes", 1),
        (failure(400, "prompt is too long: 9 tokens > 8 maximum"), "reviewer.max_bytes", 1),
        (failure(400, "context_length_exceeded"), "reviewer.max_bytes", 1),
        (Answer("<html>Sign in</html>"), "form of its API", 1),
    ],
)
def test_an_error_gives_its_next_step(ask, server, provider, answer, said, tries):
    with pytest.raises(ReviewerError, match=said) as caught:
        ask(provider, answer)
    assert len(server.requests) == tries
    assert "dummy" not in str(caught.value)


@pytest.mark.parametrize(
    ("provider", "how", "said"),
    [
        ("anthropic", {"stop": "refusal"}, "declined"),
        ("anthropic", {"stop": "max_tokens"}, "before the end"),
        ("anthropic", {"stop": "model_context_window_exceeded"}, "before the end"),
        ("anthropic", {"stop": "schema_enforcement_failed"}, "another model"),
        ("openai", {"stop": "length"}, "reviewer.max_bytes"),
        ("openai", {"stop": "content_filter"}, "declined"),
        ("openai", {"refusal": "I cannot."}, "declined"),
    ],
)
def test_an_unfinished_reply_is_no_review_though_it_parses(ask, provider, how, said):
    with pytest.raises(ReviewerError, match=said):
        ask(provider, reply(provider, **how))


@both
def test_a_silent_server_times_out(ask, provider):
    with pytest.raises(ReviewerError, match=r"within 0\.1 seconds"):
        ask(provider, Answer(hang=True), timeout=0.1)


def test_a_question_can_be_cancelled(ask, server):
    def cancel_once_sent():
        if server.requests:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ask("openai", Answer(hang=True), tick=cancel_once_sent)


@both
def test_a_missing_client_names_the_extra(ask, provider, monkeypatch):
    monkeypatch.setitem(sys.modules, provider, None)
    with pytest.raises(ReviewerError, match=rf"pytest-cadence\[{provider}\]"):
        ask(provider, reply(provider))


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"provider": "anthropic"}, "ANTHROPIC_API_KEY"),
        ({"provider": "openai"}, "reviewer.model"),
        ({"provider": "openai", "model": "m"}, "OPENAI_API_KEY"),
        ({"provider": "local", "model": "m"}, "no address"),
        ({"provider": "host-cli"}, "claude or codex on PATH"),
        ({"provider": "mock"}, "No reviewer is called `mock`"),
    ],
)
def test_unusable_settings_are_named_before_anything_is_sent(find, settings, said):
    with pytest.raises(ReviewerError, match=said):
        find(**settings)


def test_no_provider_means_no_reviewer(find):
    assert find() is None


def test_the_clients_are_imported_late():
    code = "import sys; from cadence.engine.extensions.plugins import gates; gates(); "
    code += "print({'anthropic', 'openai'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
