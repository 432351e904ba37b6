from benchmarks.everything import coverage, jobs
from confoundry.api.workspace import Workspace


def test_every_command_and_public_method_is_timed():
    assert coverage.untimed() == []


def test_one_with_no_job_is_named(monkeypatch):
    monkeypatch.setattr(Workspace, "added", Workspace.close, raising=False)
    kept = [job for job in jobs.COMMANDS if not job.text.startswith("pattern ")]
    monkeypatch.setattr(jobs, "COMMANDS", kept)
    assert coverage.untimed() == ["pattern", "kg.added"]
