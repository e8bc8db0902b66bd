import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cadence.errors import FormatError
from cadence.formats.text import jsonc
from cadence.workspace.hosts import hook_settings

OURS = hook_settings.entry("ours hook", owner="us")
WANTED = {"Stop": [OURS], "PreToolUse": [OURS | {"matcher": "Edit"}, OURS]}
THEIRS = '{"hooks": [{"type": "prompt", "prompt": "see http://x // é"}]}'
FILES = {
    "empty object": "{}\n",
    "empty hooks": '{"hooks": {}}',
    "empty event": '{\n  "hooks": {\n    "Stop": []\n  }\n}\n',
    "one line": '{"model":"opus","hooks":{"Stop":[' + THEIRS + "]}}",
    "windows": '\ufeff{\r\n\t"z": 1.50,\r\n\t"a": "\\u00e9"\r\n}\r\n',
    "comments": '// mine\n{\n  "hooks": { /* all */\n    "Stop": [\n'
    + f"      {THEIRS} // why\n    ]\n  }} // end\n}}\n",
    "only a comment": "{\n  // nothing yet\n}\n",
}


def is_ours(entry):
    return entry.get("_managedBy") == "us"


def install(path, wanted):
    return hook_settings.save(path, hook_settings.merged(hook_settings.read(path), wanted, is_ours))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "settings.json"


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_install_repeats_and_uninstall_restores_every_byte(path, text):
    path.write_bytes(text.encode())
    assert install(path, {"Stop": [OURS | {"matcher": "old"}]})
    assert install(path, WANTED)
    assert not install(path, WANTED)
    assert hook_settings.installed(path, is_ours) == WANTED
    assert install(path, {})
    assert path.read_bytes() == text.encode()


def test_a_file_that_we_made_is_plain_json_and_goes_with_our_entries(path):
    install(path, WANTED)
    assert path.read_text() == json.dumps({"hooks": WANTED}, indent=2) + "\n"
    install(path, {})
    assert not path.exists()
    assert not install(path, {})


def test_an_entry_after_ours_is_not_swallowed_by_a_comment(path):
    path.write_text(f'{{"hooks": {{"Stop": [ // note\n{json.dumps(OURS)}, {THEIRS}]}}}}')
    install(path, {})
    assert jsonc.loads(path.read_text()) == {"hooks": {"Stop": [json.loads(THEIRS)]}}
    assert "// note" in path.read_text()


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('{\n  "a": 1\n  "b": 2\n}', 3),
        ('/* one\ntwo */ {"a": ', 2),
        ("[]", 1),
        ('{\n"hooks": []}', 2),
        ('{"hooks": {\n\n"Stop": {}}}', 3),
    ],
)
def test_a_malformed_file_is_refused_untouched_with_its_line(path, text, line):
    path.write_text(text)
    with pytest.raises(FormatError) as refusal:
        install(path, WANTED)
    assert refusal.value.line == line
    assert path.read_text() == text


TEXT = st.text('ab/*"\\,]} é', max_size=6)
ENTRIES = st.lists(st.dictionaries(TEXT, TEXT, max_size=2), max_size=2)
HOOKS = st.dictionaries(st.sampled_from(["Stop", "PreToolUse", "Setup"]), ENTRIES)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.fixed_dictionaries({}, optional={"hooks": HOOKS, "env": TEXT}),
    st.sampled_from([None, 2, 4, "\t"]),
)
def test_any_settings_come_back_as_they_were(value, indent):
    text = json.dumps(value, indent=indent)
    with_ours = hook_settings.merged(text, WANTED, is_ours)
    assert json.loads(with_ours)["hooks"]["Stop"][:-1] == value.get("hooks", {}).get("Stop", [])
    assert hook_settings.merged(with_ours, {}, is_ours) == text


def test_a_file_past_the_limit_is_refused(tmp_path):
    (path := tmp_path / "hooks.json").write_text("{}" + " " * 2**20)
    with pytest.raises(FormatError, match="over the limit of 1,048,576 bytes"):
        hook_settings.read(path)
