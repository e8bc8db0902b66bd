PRAGMA application_id = 1128350797;
PRAGMA user_version = 1;
CREATE TABLE records (
    id INTEGER PRIMARY KEY AUTOINCREMENT, kind, status DEFAULT 'active', key, at, capture_path,
    source, workspace, branch, session, text, quote, names, evidence, event, ended_by
);
CREATE INDEX by_age ON records (at) WHERE kind != 'decision';
CREATE INDEX by_kind ON records (kind, status, at);
CREATE INDEX by_line ON records (kind, status, workspace, branch, at) WHERE kind != 'event';
CREATE INDEX by_key ON records (key) WHERE key != '';
CREATE INDEX by_session ON records (session, source);
CREATE TABLE artifacts (id INTEGER PRIMARY KEY, body);
CREATE TABLE passes (thread, workspace, branch, tree, PRIMARY KEY (thread, workspace, branch));
CREATE TABLE relapses (thread INTEGER PRIMARY KEY, fingerprint);
CREATE INDEX by_fingerprint ON relapses (fingerprint);
CREATE TABLE briefs (session PRIMARY KEY, digest, at);
CREATE TABLE drained (id PRIMARY KEY);
CREATE VIRTUAL TABLE words USING fts5 (
    text, quote, names, content = records, content_rowid = id, tokenize = porter
);
CREATE TRIGGER indexed AFTER INSERT ON records BEGIN
    INSERT INTO words (rowid, text, quote, names) VALUES (new.id, new.text, new.quote, new.names);
END;
CREATE TRIGGER removed AFTER DELETE ON records BEGIN
    INSERT INTO words (words, rowid, text, quote, names)
    VALUES ('delete', old.id, old.text, old.quote, old.names);
    DELETE FROM artifacts WHERE id = old.id;
    DELETE FROM passes WHERE thread = old.id;
    DELETE FROM relapses WHERE thread = old.id;
END;
INSERT INTO records VALUES (1, 'decision', 'active', '', 1.79820849125723147389e+09, 'cadence.memory_add', 'cadence memory add', '/project', '', '', 'Sums are exact', '', '', '{"files": {}}', NULL, NULL);
INSERT INTO records VALUES (2, 'event', 'active', '', 1.79820849131520891193e+09, 'system.tool_observation', 'Bash', '/project', '', 's', 'Exit 2 of `make`', 'Exit code 2
error: expected a name', '', '{"digests": {"command": "d05aa2a15fb3c40efeeb03bec445393f00074484cf01c8fb2da90ca6695a5531", "output": "34cc4808a3052cb8cc5d6b4cb113ec85ce019ce68e3d701d662faabe51825d50"}}', NULL, NULL);
INSERT INTO records VALUES (3, 'thread', 'active', 'thread make 8837b64eb1b643cb', 1.79820849131520891193e+09, 'system.tool_observation', 'make', '/project', '', 's', '`make` fails', 'error: expected a name', '', '{"run": {"tool": "make", "command": "make", "folder": ".", "targets": [], "options": [], "passed": false, "complete": false, "failures": {}, "passes": [], "counts": {}}, "tree": {"head": "", "dirty": {}}, "files": {}, "watches_tree": true, "item": ""}', 2, NULL);
INSERT INTO records VALUES (4, 'event', 'active', '', 1.79820849137008023262e+09, 'system.tool_observation', 'Bash', '/project', '', 's', 'Exit 0 of `tsc`', '', '', '{"digests": {"command": "5efcd711594e059d5f738c9068172914c1ad1b85c127a64d476bc81620401192", "output": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}}', NULL, NULL);
INSERT INTO records VALUES (5, 'claim', 'active', 'claim tsc 8837b64eb1b643cb', 1.79820849137008023262e+09, 'system.tool_observation', 'tsc', '/project', '', 's', '`tsc` succeeded', '', '', '{"run": {"tool": "tsc", "command": "tsc", "folder": ".", "targets": [], "options": [], "passed": true, "complete": true, "failures": {}, "passes": [], "counts": {}}, "tree": {"head": "", "dirty": {}}, "files": {}, "watches_tree": true}', 4, NULL);
INSERT INTO records VALUES (6, 'event', 'active', '', 1.7982084913860175609e+09, 'import.transcript', 'message', '/project', '', 's', 'The agent ended its turn', 'Done.', '', '{}', NULL, NULL);
INSERT INTO records VALUES (7, 'checkpoint', 'active', 'checkpoint s', 1.7982084913860175609e+09, 'claude_code.hook.Stop', 'Stop', '/project', '', 's', 'Stopped', '', '', '{"tree": {"head": "", "dirty": {}}}', 6, NULL);
INSERT INTO artifacts VALUES (2, '{"cwd": "/project", "session_id": "s", "hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "tool_input": {"command": "make"}, "error": "Exit code 2\nerror: expected a name"}');
INSERT INTO artifacts VALUES (4, '{"cwd": "/project", "session_id": "s", "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "tsc"}, "tool_response": {"stdout": ""}}');
INSERT INTO artifacts VALUES (6, '{"last_assistant_message": "Done."}');
