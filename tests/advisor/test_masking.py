import random

from advisor.grounding import grounding
from advisor.project import Project
from advisor.tools import Toolbox
from tests.support.fake_secrets import noise


def test_no_tool_shows_a_value_from_the_projects_env_files(box):
    secret, local = noise(random.Random(1), 20), noise(random.Random(2), 20)
    box.write(".env copy", f"DB_PASSWORD={secret}\n")
    box.write(".claude/settings.local.json", {"env": {"UPSTREAM": local}})
    box.write("README.md", f"Connect with {secret}.\n")
    project = Project(str(box.project))
    run = Toolbox(project, 8000).execute
    for path in (".env copy", ".claude/settings.local.json"):
        assert "may hold credentials" in run("read_file", {"path": path})
    for text in (
        run("read_file", {"path": "README.md"}),
        run("grep", {"pattern": "."}),
        grounding(project, 8000),
    ):
        assert "Connect with [MASKED:DB_PASSWORD]." in text and secret not in text and local not in text
