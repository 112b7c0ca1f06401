"""Runs the pgguard command as a process, and stands in for a model's endpoint."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from forked import run_forked

COMMAND = [sys.executable, "-m", "pgguard"]


def environment(**variables: str) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OPENAI_")}
    return {**inherited, "no_proxy": "*", "PYTHONIOENCODING": "utf-8", **variables}


def _completed(args: tuple[object, ...], status: int, output: bytes, errors: bytes) -> subprocess.CompletedProcess[str]:
    assert b"Traceback" not in errors, errors.decode()
    return subprocess.CompletedProcess([*COMMAND, *map(str, args)], status, output.decode(), errors.decode())


def pgguard_anew(*args: object, stdin: bytes = b"", **variables: str) -> subprocess.CompletedProcess[str]:
    """In a new interpreter."""
    command = [*COMMAND, *map(str, args)]
    done = subprocess.run(command, input=stdin, env=environment(**variables), capture_output=True, check=False)
    return _completed(args, done.returncode, done.stdout, done.stderr)


def pgguard(*args: object, stdin: bytes = b"", **variables: str) -> subprocess.CompletedProcess[str]:
    """In a fork, which is quicker, unless there are variables: Python reads some only as it starts."""
    if variables:
        return pgguard_anew(*args, stdin=stdin, **variables)
    return _completed(args, *run_forked([*map(str, args)], stdin, environment()))


# A child's peak memory starts at its parent's size, so the command needs a small parent of its own.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def measured(*args: object) -> tuple[float, float]:
    """The command's CPU seconds, and its peak memory in bytes. Its output is thrown away."""
    command = [sys.executable, "-c", _MEASURE, *COMMAND, *map(str, args)]
    seconds, peak = map(float, subprocess.check_output(command, env=environment()).split())
    return seconds, peak


def reason(done: subprocess.CompletedProcess[str]) -> str:
    """The one line of a command that could not run."""
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done
    return done.stderr


class Endpoint(HTTPServer):
    """Sends its replies in turn: a text as a chat completion, or a status and a body as they are."""

    def __init__(self, replies: list[str | tuple[int, str]]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = replies
        self.requests: list[dict[str, Any]] = []


class _Handler(BaseHTTPRequestHandler):
    server: Endpoint

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**request, "path": self.path, "key": self.headers["Authorization"]})
        reply = self.server.replies.pop(0)
        if isinstance(reply, str):
            reply = (200, json.dumps({"choices": [{"message": {"content": reply}, "finish_reason": "stop"}]}))
        self.send_response(reply[0])
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()
        self.wfile.write(reply[1].encode())

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def endpoint(*replies: str | tuple[int, str]) -> Iterator[Endpoint]:
    with Endpoint(list(replies)) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
