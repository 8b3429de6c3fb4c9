"""The hooks in the hookrack folder, read from their headers, and the one loader that imports them."""

import ast
import difflib
import importlib.util
import re
import sys
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType

from utils.clients.translate import ADAPTERS
from utils.errors import UserError
from utils.jsontypes import JsonObject

ROOT = Path(__file__).resolve().parents[1]
GROUPS = ("safety", "background", "stops", "away", "teams", "session", "memory", "advisor")
HEADER = re.compile(r"^# /// script\n((?:#(?: .*)?\n)+?)# ///$", re.MULTILINE)
EXPORTED_TITLE = re.compile(r"^# ---- hooks/(\w+)\.py -", re.MULTILINE)


@dataclass(frozen=True)
class Trigger:
    """One item of a header's `on` list."""

    event: str
    matcher: str | None = None
    conditions: tuple[str, ...] = ()  # `if`: one rule or a list. Claude Code takes one for each entry
    timeout: int | None = None
    is_async: bool = False  # `async`
    rewakes: bool = False  # `asyncRewake`
    slow: bool = False  # the hook's own `slow`, unless this item has one
    packages: bool = True  # false if the hook imports none of its packages on this event

    @property
    def exits_2(self) -> bool:
        return self.event in ("StopFailure", "TeammateIdle")


@dataclass(frozen=True)
class Hook:
    name: str
    path: Path
    summary: str
    group: str
    recommended: bool
    slow: bool  # it may wait on the network or on another process
    silent: bool  # a crash is only logged
    signs: bool  # its messages begin with its name
    dependencies: tuple[str, ...]
    triggers: tuple[Trigger, ...]
    clients: tuple[str, ...] = ()  # the other agents that it works in


def hook_in(script: Path) -> str | None:
    """The name of the hook that a file holds: in place, copied, or exported under any name."""
    try:
        source = script.read_text(encoding="utf-8") if script.is_file() else ""
    except (OSError, ValueError):  # anyone's script, by any path that a settings file can spell
        return None
    if "# [tool.hookrack]" not in source:
        return None
    return title[1] if (title := EXPORTED_TITLE.search(source)) else script.stem


def _header(source: str) -> JsonObject:
    found = HEADER.search(source)
    if found is None:
        raise ValueError("it has no `# /// script` header")
    return tomllib.loads("\n".join(line[2:] for line in found[1].splitlines()))


def _run_hook_options(module: ast.Module) -> dict[str | None, ast.expr]:
    """The keyword arguments that the script passes to `run_hook`."""
    calls = (node for node in ast.walk(module) if isinstance(node, ast.Call))
    runs = (call for call in calls if getattr(call.func, "id", "") == "run_hook")
    return {word.arg: word.value for call in runs for word in call.keywords}


def read_hook(path: Path) -> Hook:
    source = path.read_text(encoding="utf-8-sig")
    header, module = _header(source), ast.parse(source)
    own, options = header["tool"]["hookrack"], _run_hook_options(module)
    if own["group"] not in GROUPS:
        raise ValueError(f"its group must be one of {', '.join(GROUPS)}")
    triggers = (
        Trigger(
            on["event"],
            on.get("matcher"),
            (on["if"],) if isinstance(on.get("if"), str) else tuple(on.get("if", ())),
            on.get("timeout"),
            on.get("async", False),
            on.get("asyncRewake", False),
            on.get("slow", own.get("slow", False)),
            on.get("packages", True),
        )
        for on in own["on"]
    )
    return Hook(
        name=path.stem,
        path=path,
        summary=(ast.get_docstring(module) or "").partition("\n")[0],
        group=own["group"],
        recommended=own.get("recommended", False),
        slow=own.get("slow", False),
        silent=getattr(options.get("silent"), "value", None) is True,
        signs="name" in options,
        dependencies=tuple(header["dependencies"]),
        triggers=tuple(triggers),
        clients=tuple(ADAPTERS if own.get("clients") == "all" else own.get("clients", ())),
    )


@cache
def catalog() -> dict[str, Hook]:
    """Every hook by name, in the order of the groups. Other scripts and `x copy.py` are not hooks."""
    hooks = []
    for path in (ROOT / "hooks").glob("[a-z]*.py"):
        if path.stem.isidentifier() and path.stem.isascii() and hook_in(path):
            try:
                hooks.append(read_hook(path))
            except (KeyError, SyntaxError, TypeError, ValueError) as error:
                cause = f"its header lacks {error}" if isinstance(error, KeyError) else error
                raise UserError(f"{path} cannot be read as a hook: {cause}") from None
    return {hook.name: hook for hook in sorted(hooks, key=lambda h: (GROUPS.index(h.group), h.name))}


def hook_name(typed: str) -> str:
    """A name as people type it: `Stop-Guard` and `hooks/stop_guard.py` are both `stop_guard`."""
    return Path(typed).name.lower().removesuffix(".py").replace("-", "_")


def unknown_name(typed: str, known: Iterable[str]) -> UserError:
    close = difflib.get_close_matches(hook_name(typed), list(known), n=1)
    hint = f"Did you mean {close[0]}?" if close else "`hookrack list` shows what there is."
    return UserError(f"There is nothing called {typed!r}. {hint}")


def known_hooks(names: set[str]) -> list[Hook]:
    """Those of these hooks that hookrack has. Installed ones may have left it."""
    return [hook for hook in catalog().values() if hook.name in names]


def hooks_named(names: Iterable[str]) -> list[Hook]:
    """The hooks that these names of hooks and groups stand for, in the catalog's order."""
    wanted = {hook_name(typed): typed for typed in names}
    for name, typed in wanted.items():
        if name not in catalog() and name not in GROUPS:
            raise unknown_name(typed, [*catalog(), *GROUPS])
    return [hook for hook in catalog().values() if hook.name in wanted or hook.group in wanted]


@cache
def load_hook(name: str) -> ModuleType:
    """Import a hook, for its `handle` and its settings. Raises ImportError if it needs a missing package."""
    spec = importlib.util.spec_from_file_location(f"hookrack_hook_{name}", catalog()[name].path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
