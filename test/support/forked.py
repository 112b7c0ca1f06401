"""Runs "python -m pgguard" in a fork of an interpreter that has done the slow imports, which take most of a run.

As a script, this is that interpreter. Each request on its socket brings the arguments and the three standard streams.
"""

import atexit
import gc
import importlib
import os
import pickle
import runpy
import socket
import subprocess
import sys
import threading
from collections import defaultdict, deque
from contextlib import suppress
from pathlib import Path

_IMPORTS = ["pgguard.cli.main", "psycopg"]


class _Parent:
    def __init__(self, environment: dict[str, str]) -> None:
        self.socket, theirs = socket.socketpair()
        self.replies = self.socket.makefile("rb")
        # -c, as -m does, searches the working directory and not this file's. Python sets its streams up for pipes.
        start = f"import runpy; runpy.run_path({__file__!r}, run_name='__main__')"
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", start, str(theirs.fileno())],
                env=environment,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        atexit.register(self.close)

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
        self.replies.close()
        self.socket.close()

    def run(self, args: list[str], stdin: bytes) -> tuple[int, bytes, bytes]:
        pipes = [os.pipe() for _ in range(3)]
        theirs = [pipes[0][0], pipes[1][1], pipes[2][1]]
        socket.send_fds(self.socket, [b"."], theirs)
        self.socket.sendall(pickle.dumps(args))
        for stream in theirs:
            os.close(stream)

        errors: list[bytes] = []
        threads = [
            threading.Thread(target=_write, args=(pipes[0][1], stdin), daemon=True),
            threading.Thread(target=lambda: errors.append(_read(pipes[2][0])), daemon=True),
        ]
        for thread in threads:
            thread.start()
        output = _read(pipes[1][0])
        for thread in threads:
            thread.join()
        status = self.replies.readline()
        assert status, self.process.communicate()[1].decode()
        return int(status), output, errors[0]


def _write(pipe: int, data: bytes) -> None:
    with suppress(BrokenPipeError), os.fdopen(pipe, "wb") as stream:
        stream.write(data)


def _read(pipe: int) -> bytes:
    with os.fdopen(pipe, "rb") as stream:
        return stream.read()


_idle: defaultdict[object, deque[_Parent]] = defaultdict(deque)


def run_forked(args: list[str], stdin: bytes, environment: dict[str, str]) -> tuple[int, bytes, bytes]:
    """The command's exit status, output and errors."""
    environment = {name: value for name, value in environment.items() if name != "PYTEST_CURRENT_TEST"}
    parents = _idle[Path.cwd(), frozenset(environment.items())]
    # Two take turns, so that runs which a test compares hash their strings differently, as new interpreters do.
    parent = parents.popleft() if len(parents) > 1 else _Parent(environment)
    result = parent.run(args, stdin)
    parents.append(parent)
    return result


def _serve(requests: socket.socket) -> list[str]:
    """Returns only in a fork, with its arguments."""
    with requests, requests.makefile("rb") as reader:
        while streams := socket.recv_fds(requests, 1, 3)[1]:
            args: list[str] = pickle.load(reader)
            child = os.fork()
            for number, stream in enumerate(streams):
                if not child:
                    os.dup2(stream, number)
                os.close(stream)
            if not child:
                return args
            requests.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    sys.exit()


if __name__ == "__main__":
    for module in _IMPORTS:
        importlib.import_module(module)
    # Or each fork's collector would touch, and so copy, all that is loaded.
    gc.freeze()
    sys.argv[1:] = _serve(socket.socket(fileno=int(sys.argv[1])))
    runpy.run_module("pgguard", run_name="__main__", alter_sys=True)
