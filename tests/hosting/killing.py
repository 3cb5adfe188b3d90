"""Commands in a process of their own, which dies at a chosen moment."""

import os
import signal
import sys
from collections import Counter
from multiprocessing import get_context

from app.cli.main import cli
from app.cli.shops import add
from app.domain.errors import Problem

MOMENTS = {
    "_commit": 1,
    "_hand_over": 1,
    "_remove_folder": 1,
    "_rmtree_safe_fd": 1,
    "copy_rows": 1,
    "create_index": 11,
    "visit_drop_table": 23,
}
"""A moment is every so many entries into a function of this name, or returns from it."""

processes = get_context("forkserver")
processes.set_forkserver_preload([__name__, "alembic.command", "psycopg", "pymysql"])


def exit_status(host, command, killed_at):
    process = processes.Process(target=_run, args=(host.env, host.folder, command, killed_at))
    process.start()
    process.join(120)
    return process.exitcode


def _run(env, folder, command, killed_at):
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    seen = Counter()

    def watch(code, *_):
        if code.co_name not in MOMENTS:
            return sys.monitoring.DISABLE
        seen[code.co_name] += 1
        if sum(count // MOMENTS[name] for name, count in seen.items()) == killed_at:
            os.kill(os.getpid(), signal.SIGKILL)
        return None

    tool, events = sys.monitoring.PROFILER_ID, sys.monitoring.events
    sys.monitoring.use_tool_id(tool, "killing")
    for event in events.PY_START, events.PY_RETURN:
        sys.monitoring.register_callback(tool, event, watch)
    sys.monitoring.set_events(tool, events.PY_START | events.PY_RETURN)
    cli(command.split())


def add_together(settings, name, barrier):
    barrier.wait()
    try:
        add(settings, name)
    except Problem as error:
        sys.exit(3 if "already a shop" in str(error) else 1)
