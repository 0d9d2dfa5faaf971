"""Runs a program on a real pseudo-terminal, and keeps what its screen shows over time."""

import contextlib
import os
import pty
import subprocess
import sys
import termios
from dataclasses import dataclass

import pyte


@dataclass
class Watched:
    status: int
    frames: list[list[str]]
    """The screen's lines after each write, with those that have scrolled away."""

    @property
    def end(self):
        return self.frames[-1]

    @property
    def lines(self):
        """All that ever stood on the screen."""
        return list(dict.fromkeys(line for frame in self.frames for line in frame))


def on_terminal(module, *arguments, cwd, rows=24, columns=80):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (rows, columns))
    screen = pyte.HistoryScreen(columns, rows, history=1000)
    stream, frames = pyte.ByteStream(screen), []
    argv = [sys.executable, "-m", module, *map(str, arguments)]
    env = os.environ | {"TERM": "xterm", "COLUMNS": str(columns)}
    with subprocess.Popen(
        argv, cwd=cwd, env=env, stdin=theirs, stdout=theirs, stderr=theirs
    ) as run:
        os.close(theirs)
        with contextlib.suppress(OSError):  # Linux's way to say that the program has ended
            while written := os.read(ours, 65536):
                stream.feed(written)
                gone = ("".join(row[x].data for x in range(columns)) for row in screen.history.top)
                text = "\n".join(line.rstrip() for line in (*gone, *screen.display))
                frames.append(text.rstrip().split("\n"))
    os.close(ours)
    return Watched(run.returncode, frames)
