"""How to start each of the other agents with no account, no telemetry, no updates and no approvals."""

# ruff: noqa: RUF012

import shlex

import tomlkit

from tests.support.other_clients.inside import PORT
from tests.support.parts import CACHE

INSTALLED = CACHE / "clients"
URL = f"http://127.0.0.1:{PORT}"
KEY = "dummy-key-for-a-scripted-server"


def tool(name, arguments):
    """A call by the client's own name. A string as `arguments` is a free-form call."""
    return {"tool": name, "arguments": arguments}


class Client:
    """`tools` maps a kind of call to the tool's name and its arguments' names. `files` go under HOME."""

    files = {}

    def call(self, kind, values, more):
        name, *keys = self.tools[kind]
        return tool(name, dict(zip(keys, values, strict=True)) | more)


class Codex(Client):
    program = ".bin/codex"
    tools = {"shell": ("exec_command", "cmd")}
    env = {"SCRIPTED_KEY": KEY}
    settings = {
        "model": "gpt-5.5",  # later models call their tools from JavaScript
        "model_provider": "scripted",
        "model_providers": {
            "scripted": {
                "name": "scripted",
                "base_url": f"{URL}/v1",
                "env_key": "SCRIPTED_KEY",
                "wire_api": "responses",
                "request_max_retries": 0,
                "stream_max_retries": 0,
            }
        },
        "check_for_update_on_startup": False,
        "web_search": "disabled",
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
        "otel": {"metrics_exporter": "none"},
        "features": dict.fromkeys(
            """apps plugins remote_plugin api_key_model_discovery model_catalog_lookup daemon_auto_start
            daemon_updates in_app_updates unbounded_connection_retries""".split(),
            False,
        ),
    }
    files = {".codex/config.toml": tomlkit.dumps(settings)}
    arguments = ("exec", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust")

    def call(self, kind, values, more):
        if kind == "shell":
            return super().call(kind, values, more)
        if kind == "read":  # there is no tool for it
            return super().call("shell", [f"cat {shlex.quote(values[0])}"], more)
        path, *texts = values
        head, marks = (f"Add File: {path}", "+") if kind == "write" else (f"Update File: {path}\n@@", "-+")
        lines = [mark + line for mark, text in zip(marks, texts, strict=True) for line in text.splitlines()]
        return tool("apply_patch", "\n".join(["*** Begin Patch", f"*** {head}", *lines, "*** End Patch"]))


class Gemini(Client):
    program = ".bin/gemini"
    tools = {
        "shell": ("run_shell_command", "command"),
        "read": ("read_file", "file_path"),
        "write": ("write_file", "file_path", "content"),
        "edit": ("replace", "file_path", "old_string", "new_string"),
    }
    env = {
        "GEMINI_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": URL,
        "GEMINI_CLI_NO_RELAUNCH": "true",  # halves the start-up
    }
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
        "model": {"name": "gemini-2.5-pro"},  # the default, auto, first asks a model which model to ask
        "tools": {"useRipgrep": False},
    }
    files = {".gemini/settings.json": settings}
    arguments = ("--approval-mode", "yolo", "-p")

    def call(self, kind, values, more):
        return super().call(kind, values, {"instruction": "As scripted."} | more if kind == "edit" else more)


class Copilot(Client):
    program = "@github/copilot-linux-*/copilot"
    tools = {
        "shell": ("bash", "command"),
        "read": ("view", "path"),
        "write": ("create", "path", "file_text"),
        "edit": ("edit", "path", "old_str", "new_str"),
    }
    env = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
        "COPILOT_PROVIDER_API_KEY": KEY,
        "COPILOT_MODEL": "scripted",
        "COPILOT_PKG_CACHE_HOME": str(INSTALLED / "unpacked"),  # it unpacks 235 MB on its first start
    }
    arguments = ("--allow-all-tools", "--trust-folder", "-p")

    def call(self, kind, values, more):
        return super().call(kind, values, {"description": "As scripted"} | more if kind == "shell" else more)


class Qwen(Client):
    program = ".bin/qwen"
    tools = Gemini.tools | {"edit": ("edit", "file_path", "old_string", "new_string")}
    env = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{URL}/v1", "OPENAI_MODEL": "scripted"}
    settings = {
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "openai"}},
        "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
        "ui": {"enableFollowupSuggestions": False},
    }
    files = {".qwen/settings.json": settings}
    arguments = ("--approval-mode", "yolo", "-p")


class OpenCode(Client):
    program = "opencode-linux-*/bin/opencode"
    tools = {
        "shell": ("bash", "command"),
        "read": ("read", "filePath"),
        "write": ("write", "filePath", "content"),
        "edit": ("edit", "filePath", "oldString", "newString"),
    }
    env = {
        f"OPENCODE_DISABLE_{name}": "true"
        for name in "AUTOUPDATE MODELS_FETCH LSP_DOWNLOAD DEFAULT_PLUGINS".split()
    } | {"npm_config_offline": "true", "npm_config_registry": URL}
    settings = {
        "model": "scripted/scripted",
        "autoupdate": False,
        "share": "disabled",
        "enabled_providers": ["scripted"],
        "provider": {
            "scripted": {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": f"{URL}/v1", "apiKey": KEY},
                "models": {"scripted": {"limit": {"context": 128000, "output": 4000}}},
            }
        },
    }
    files = {
        ".config/opencode/opencode.json": settings,
        # Without these it installs its plugin package at every start.
        ".config/opencode/node_modules/.keep": "",
        ".config/opencode/package-lock.json": {
            "packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}
        },
    }
    arguments = ("run",)


class Pi(Client):
    program = ".bin/pi"
    tools = {"shell": ("bash", "command"), "read": ("read", "path"), "write": ("write", "path", "content")}
    env = {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1"}
    settings = {"defaultProvider": "scripted", "defaultModel": "scripted", "enableAnalytics": False}
    files = {
        ".pi/agent/settings.json": settings,
        ".pi/agent/models.json": {
            "providers": {
                "scripted": {
                    "baseUrl": f"{URL}/v1",
                    "api": "openai-completions",
                    "apiKey": KEY,
                    "models": [{"id": "scripted"}],
                }
            }
        },
    }
    arguments = ("-p",)

    def call(self, kind, values, more):
        if kind != "edit":
            return super().call(kind, values, more)
        return tool("edit", {"path": values[0], "edits": [{"oldText": values[1], "newText": values[2]}]})


OTHER_CLIENTS = {kind.__name__.lower(): kind() for kind in (Codex, Gemini, Copilot, Qwen, OpenCode, Pi)}
