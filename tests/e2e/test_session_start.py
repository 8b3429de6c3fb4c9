"""The session hooks in the real client."""

import random
import shutil
import sys

from tests.support.client import run_client
from tests.support.fake_secrets import fake_tokens
from tests.support.hub import StandInHub
from tests.support.model import bash, tool
from tests.support.parts import ROOT, wait_for
from utils.backup.destination import BackupDestination
from utils.backup.status import read_backup_status

BACKUP = ROOT / "hooks" / "backup_conversations.py"


def test_a_template_pulled_at_the_start_is_in_the_first_request(box):
    other = box.root / "other"
    box.commit({"CLAUDE.template.md": "Old rule.", "model-quirks/claude-demo-1.md": "A quirk."}, cwd=other)
    box.git("clone", "-q", other, box.config)
    box.commit({"CLAUDE.template.md": "New rule.<!-- An aside. -->"}, cwd=other)
    # A slow remote, so that detect_env is done before the pull.
    box.git("config", "remote.origin.uploadpack", "sleep 2; git-upload-pack", cwd=box.config)
    box.configure("sync_config", deadline_seconds=60)
    box.install("sync_config", "detect_env", "claude_md_edit_reminder", "teammate_guard")
    script = [tool("Read", file_path=str(box.config / "CLAUDE.md")), "done"]
    model = {"ANTHROPIC_MODEL": "claude-demo-1-20260101"}
    session = run_client(box, script, ["go", "/compact"], allow=["Read"], env=model)
    first = str(session.lane()[0]["messages"])
    assert "New rule." in first and "A quirk." in first
    assert "Old rule." not in first and "An aside." not in first
    assert session.model_saw("Changes belong in") and not session.tool_results[0].get("is_error")
    assert sum("Not set: I_LOVE_BEING_A_USER" in run["stdout"] for run in session.hook_runs) == 1


def test_a_backup_outlives_the_client_and_the_client_resumes_what_is_restored(box):
    secret = fake_tokens(random.Random(1))["anthropic"]
    box.write("notes.txt", f"The word is heron.\n{secret}\n")
    first = run_client(box, [bash("cat notes.txt"), "Noted."])
    box.install("backup_conversations")
    with StandInHub() as hub:
        env = hub.env(box) | {"CLAUDE_CODE_BACKUP_REPO_NAME": "laptop"}
        gone = box.root / "the client has exited"
        hub.faults["whoami"] = [lambda: wait_for(gone.exists, 120) and None]
        run_client(box, ["Hello."], env=env)
        gone.touch()
        wait_for(lambda: read_backup_status(BackupDestination("dataset", "laptop")).get("succeeded_at"), 120)
        assert not any(secret.encode() in content for content in hub.repos["dev/laptop"].values())
        shutil.rmtree(box.config / "projects")
        restored = box.run(sys.executable, BACKUP, "--restore", box.config, env=env)
        assert restored.returncode == 0, restored.stderr
    off = {"CLAUDE_CODE_BACKUP_DISABLED": "1"}
    resumed = run_client(box, ["Heron."], args=["--resume", first.session_id], env=off)
    assert resumed.model_saw("The word is heron.\n[REDACTED]") and not resumed.model_saw(secret)
