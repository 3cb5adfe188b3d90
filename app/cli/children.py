"""Starting a module as a child process that ends with its parent."""

import os
import subprocess
import sys
from multiprocessing.connection import Connection, Pipe


def start_child(module: str, *arguments: str) -> tuple[subprocess.Popen[bytes], Connection]:
    """The child, and a line to it. The child finds the line closed however its parent dies."""
    ours, theirs = Pipe()
    # -P keeps a folder named `app` in the working directory, as Magento has, off the path.
    command = [sys.executable, "-P", "-m", module, *arguments]
    with theirs:
        return subprocess.Popen(command, stdin=theirs.fileno()), ours


def line_to_parent() -> Connection:
    return Connection(os.dup(sys.stdin.fileno()))
