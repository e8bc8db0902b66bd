"""A scripted model that speaks Anthropic's Messages API and OpenAI's Responses API.

Run as a program inside a fresh network namespace, it serves one script, runs one host against
it, and writes down what the host sent. See `harness.py` for the steps of a script.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8471
LAST_WORDS = {"text": "Finished."}


def messages_events(step, number):
    if "text" in step:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["text"]}
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock"}
    stop = {"stop_reason": "end_turn" if "text" in step else "tool_use"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def responses_events(step, number):
    if "text" in step:
        content = [{"type": "output_text", "text": step["text"]}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
    elif isinstance(step["input"], str):
        item = {"type": "custom_tool_call", "input": step["input"]}
    else:
        item = {"type": "function_call", "arguments": json.dumps(step["input"])}
    if "tool" in step:
        item |= {"name": step["tool"], "call_id": f"call_{number}"}
        item |= {"namespace": step["namespace"]} if "namespace" in step else {}
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = self.path.partition("?")[0].rpartition("/")[2]
        if route not in ("messages", "responses"):
            self.send_error(404)
            return
        step, number = self.server.next_step(request, "x-openai-subagent" in self.headers)
        events = (messages_events if route == "messages" else responses_events)(step, number)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", PORT), Handler)
        self.steps = iter(script)
        self.requests = []

    def next_step(self, request, is_aside):
        # Hosts also ask for titles and summaries; those requests offer no tools.
        if not request.get("tools"):
            return LAST_WORDS, 0
        self.requests.append(request)
        # Codex's subagents run beside their parent, and would race it for the script.
        return LAST_WORDS if is_aside else next(self.steps, LAST_WORDS), len(self.requests)


def raise_loopback():
    names = [name for _, name in socket.if_nameindex()]
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    if routes:
        sys.exit(f"Refusing to start a host: this network namespace has routes ({names}).")
    set_flags, up = 0x8914, 0x1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def main():
    job = json.load(sys.stdin)
    raise_loopback()
    model = Model(job["script"])
    threading.Thread(target=model.serve_forever, daemon=True).start()
    with open(job["output"], "w+", errors="replace") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        host = subprocess.Popen(job["command"], cwd=job["cwd"], env=job["env"], **streams)
        try:
            status = host.wait(job["seconds"])
        except subprocess.TimeoutExpired:
            # We are process 1 of our own namespace, so the host ends when we do.
            status = None
        output.seek(0)
        json.dump(
            {"status": status, "output": output.read(), "requests": model.requests}, sys.stdout
        )


if __name__ == "__main__":
    main()
