from confoundry import progress


def test_a_meter_is_silent_at_first_and_then_says_what_is_left(monkeypatch, caplog):
    clock = iter([0, 1, 10, 11])
    monkeypatch.setattr(progress, "monotonic", lambda: next(clock))
    meter = progress.Meter("Training")
    with caplog.at_level("INFO"):
        for share in (0.01, 0.25, 0.3):
            meter.reach(share)
    assert caplog.messages == ["Training: 25%, about 30 s to go"]


def test_a_slow_start_is_not_taken_for_the_pace(monkeypatch, caplog):
    clock = iter([0, 6, 10])
    monkeypatch.setattr(progress, "monotonic", lambda: next(clock))
    meter = progress.Meter("Training")
    with caplog.at_level("INFO"):
        for share in (0.0005, 0.2):
            meter.reach(share)
    assert caplog.messages == ["Training: 20%, about 40 s to go"]
