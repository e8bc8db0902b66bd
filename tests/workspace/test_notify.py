import json

import pytest

from cadence.model.anomaly import Anomaly
from cadence.workspace import notify as transports
from cadence.workspace.notify import notify
from tests.support.loopback import Answer, serving

WAIVER = Anomaly("waiver", "two\nlines", "01-01")


@pytest.fixture
def webhook(monkeypatch):
    with serving() as server:
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("CADENCE_WEBHOOK_URL", f"{server.url}/secret")
        yield server


def test_stderr_gets_a_line_each_and_none_is_silent(tmp_path, capsys):
    assert notify([WAIVER], "stderr", tmp_path) and notify([WAIVER], "none", tmp_path)
    assert capsys.readouterr() == ("", "cadence: anomaly: waiver: two lines\n")


def test_the_file_grows_by_a_line_each(tmp_path):
    for _ in range(2):
        assert notify([WAIVER], "file", tmp_path / "local")
    rows = map(json.loads, (tmp_path / "local/anomalies.jsonl").read_text().splitlines())
    assert [(row["schemaVersion"], row["message"]) for row in rows] == [(1, "two\nlines")] * 2


def test_the_webhook_gets_one_post(webhook, tmp_path):
    assert notify([WAIVER, WAIVER], "webhook", tmp_path)
    [request] = webhook.requests
    assert [each["draft"] for each in request["body"]["anomalies"]] == ["01-01"] * 2


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (Answer(status=500), "answered 500"),
        (Answer(status=302, headers={"Location": "/moved"}), "answered 302"),
        (Answer(hang=True), "TimeoutError"),
    ],
)
def test_a_failed_webhook_falls_back_to_stderr(
    webhook, tmp_path, capsys, monkeypatch, answer, said
):
    webhook.answers = [answer]
    monkeypatch.setattr(transports, "WEBHOOK_SECONDS", 0.1 if answer.hang else 30)
    assert not notify([WAIVER], "webhook", tmp_path)
    errors = capsys.readouterr().err
    assert said in errors and "two lines" in errors and "secret" not in errors


def test_a_webhook_without_an_address_names_the_variable(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("CADENCE_WEBHOOK_URL", raising=False)
    assert not notify([WAIVER], "webhook", tmp_path)
    assert "CADENCE_WEBHOOK_URL" in capsys.readouterr().err
