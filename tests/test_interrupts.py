import os
import signal
import threading

import pytest

from confoundry import sql
from confoundry.interrupts import interruptible
from tests.workspaces import source

ONE_LONG_TASK = "SELECT sum(hash(range)) FROM range(100_000_000_000)"
# Either the waiting thread or a worker takes the task, by chance.
ATTEMPTS = range(6)


@pytest.fixture
def press_ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_a_question_and_the_workspace_still_answers(build, press_ctrl_c):
    kg = build({"t.csv": "subject,predicate,object\na,TREATS,b\n"}, t=source("triples", "t.csv"))
    for _ in ATTEMPTS:
        with pytest.raises(KeyboardInterrupt), kg._context() as context:
            press_ctrl_c()
            context.db.sql(ONE_LONG_TASK).fetchall()
    assert list(kg.search("a")["name"]) == ["a"]


def test_ctrl_c_stops_a_connection_that_a_refresh_opened(press_ctrl_c):
    for _ in ATTEMPTS:
        with pytest.raises(KeyboardInterrupt), interruptible():
            sql.connect().close()
            with sql.connect() as db:
                press_ctrl_c()
                db.execute(f"CREATE TABLE t AS {ONE_LONG_TASK}")


def test_another_signal_leaves_the_query_running():
    heard = []
    before = signal.signal(signal.SIGUSR1, lambda number, frame: heard.append(number))
    with interruptible(), sql.connect() as db:
        timer = threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGUSR1))
        timer.start()
        assert sql.scalar(db, "SELECT count(hash(range)) FROM range(100_000_000)") == 100_000_000
        timer.join()
    signal.signal(signal.SIGUSR1, before)
    assert heard == [signal.SIGUSR1]
