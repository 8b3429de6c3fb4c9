"""The one-line status and the hooks that feed it, in CPU time against a bare Python.

python -m tests.bench.bench_status
"""

import json
import subprocess
import sys
import time

from tests.bench.measure import BARE, compare, hook_command, report, scratch_box
from tests.support.parts import ROOT

SESSIONS = 8
LINE_LIMIT = 4.0


def main():
    with scratch_box() as box:
        clients = [subprocess.Popen(["cat"], stdin=subprocess.PIPE) for _ in range(SESSIONS)]
        prompt = {"hook_event_name": "UserPromptSubmit", "prompt": "Go.", "cwd": str(box.project)}
        for number, client in enumerate(clients):
            name = f"session-{number}"
            prompt |= {"session_id": name, "transcript_path": str(box.config / "projects" / "p" / name)}
            box.run_hook("iamok_stop_guard", prompt, env={"CLAUDE_PID": str(client.pid)})
            record = {"pid": client.pid, "sessionId": name, "statusUpdatedAt": int(time.time() * 1000)}
            status = ("busy", "idle", "shell", "waiting")[number % 4]
            box.write(box.config / "sessions" / f"{client.pid}.json", record | {"status": status})
        box.install("iamok_stop_guard")
        box.hookrack("away", "--for", "8h")
        line = json.loads(box.hookrack("status", "--line-setting").stdout)["statusLine"]["command"]
        print(box.run("sh", "-c", line).stdout)
        stop = prompt | {"hook_event_name": "Stop", "last_assistant_message": "Done."}
        contenders = {
            "bare": (BARE, ""),
            "the status line": (line, ""),
            "hookrack status --line": ([sys.executable, ROOT / "cli" / "main.py", "status", "--line"], ""),
            "iamok_stop_guard, on a prompt": (hook_command(box, "iamok_stop_guard"), json.dumps(prompt)),
            "notify, on a prompt": (hook_command(box, "notify"), json.dumps(prompt)),
            "notify, on a short turn's stop": (hook_command(box, "notify"), json.dumps(stop)),
        }
        costs = compare(box, contenders, rounds=15)
        for client in clients:
            client.communicate()
    bare = costs.pop("bare").cpu
    limits = {"the status line": LINE_LIMIT}
    met = [report(name, cost.cpu / bare, limits.get(name)) for name, cost in costs.items()]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
