import os
import signal
import threading

import pytest

from confoundry import progress
from tests.workspaces import source


def test_ctrl_c_during_sql_is_a_keyboard_interrupt_and_the_workspace_still_answers(build):
    kg = build({"t.csv": "subject,predicate,object\na,TREATS,b\n"}, t=source("triples", "t.csv"))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), kg._context() as context:
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        context.db.sql("SELECT sum(hash(range)) FROM range(100_000_000_000)").fetchall()
    signal.signal(signal.SIGINT, before)
    assert list(kg.search("a")["name"]) == ["a"]


def test_a_meter_is_silent_at_first_and_then_says_what_is_left(monkeypatch, caplog):
    clock = iter([0, 1, 10, 11])
    monkeypatch.setattr(progress, "monotonic", lambda: next(clock))
    meter = progress.Meter("Training")
    with caplog.at_level("INFO"):
        for share in (0.01, 0.25, 0.3):
            meter.reach(share)
    assert caplog.messages == ["Training: 25%, about 30 s to go"]
