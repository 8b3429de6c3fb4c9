"""Programs that run another command on this machine."""

from utils.danger.call import Call, ShellState, handlers_by_name
from utils.danger.effects import read_path
from utils.danger.marks import DOWNLOAD, UNKNOWN, is_known
from utils.shell.options import Options, after_phrase
from utils.shell.wrappers import COMMAND_WRAPPERS, NODE_RUNNER_FLAGS, split_wrapper

# After `yarn` these are its own subcommands, or scripts of the project's, and not the programs.
_OWN_NAMES = "rm install init ln shutdown reboot halt format kill".split()
_RESET_SCRIPTS = (
    "db:reset",
    "db:drop",
    "db:wipe",
    "db:nuke",
    "migrate:reset",
    "migrate:fresh",
    "prisma:reset",
)


def run_with_assignments(shell: ShellState, words: list[str], stdin: str) -> str:
    """Run `NAME=value ... command`. Unknown leading words count as more: `env $(cat .env) make`."""
    for position, word in enumerate(words):
        name, equals, value = word.partition("=")
        if equals and name.isidentifier():
            shell.variables[name] = [value]
        elif word not in ("--", "-") and (is_known(word) or "/" in word or position == len(words) - 1):
            return shell.run_words(words[position:], stdin)
    return UNKNOWN


def _run_after_flags(call: Call, valued: str, skipped: int) -> str:
    words = call.options(valued, leading=True).operands[skipped:]
    return run_with_assignments(call.shell.subshell(), words, call.stdin)


def _wrapper(call: Call) -> str | None:
    if call.program == "command" and call.options(leading=True).has("-v -V"):
        return "".join(f"{UNKNOWN}/{name}\n" for name in call.options(leading=True).operands)
    if not (found := split_wrapper(call.program, call.arguments)):
        return None
    (options, words), shell = found, call.shell.subshell()
    if call.program == "sudo" and options.has("-s -i") and not words:
        return shell.run_text(call.stdin)
    if folder := options.value("-C --chdir --directory --dir --cwd"):
        shell.cwd = shell.path(folder)
    if call.program in ("dotenv", "dotenvx", "env-cmd", "uv"):
        shell.env_file = options.value("-e -f --env-file") or shell.env_file
    if call.program == "npx" and options.has("-c --call"):
        return shell.run_text("".join(words[:1]))
    if call.program == "uv" and words == ["-"]:
        words = ["python", "-"]
    elif call.program == "uv" and words and words[0].startswith(("https://", "http://")):
        words = [DOWNLOAD]
    return run_with_assignments(shell, words, call.stdin)


def _node_package_manager(call: Call) -> str | None:
    words = call.options(NODE_RUNNER_FLAGS, leading=True).operands
    words = words[2:] if words[:1] == ["workspace"] else words
    explicit = bool(words) and words[0] in ("exec", "dlx", "x", "run", "run-script")
    words = Options(words[explicit:], NODE_RUNNER_FLAGS, leading=True).operands
    if words and words[0] in _RESET_SCRIPTS:
        call.flag("db-reset")
    if words[1:] and words[0] in ("create", "init"):  # `npm create vite` runs create-vite
        words = [f"create-{words[1]}", *(word for word in words[2:] if word != "--")]
    return (
        call.shell.subshell().run_words(words, call.stdin) if words and words[0] not in _OWN_NAMES else None
    )


def _switch_user(call: Call) -> str | None:
    options = call.options("-c --command -u -s -g --user --shell")
    if options.has("-u --user"):
        return call.shell.subshell().run_words(options.operands, call.stdin)
    return call.shell.subshell().run_text(options.value("-c --command") or call.stdin)


def _command_in_flag(call: Call) -> str | None:
    flags = "-c --command --run"
    if call.program == "flock" and not {"-c", "--command"}.intersection(call.arguments[:4]):
        return _run_after_flags(call, "-w -E --timeout", 1)
    return call.shell.subshell().run_text(call.options(flags).value(flags), call.stdin)


def _command_after_separator(call: Call) -> str | None:
    start = next((i for i, word in enumerate(call.arguments, 1) if word in ("--", "-c", "--command")), None)
    return None if start is None else call.shell.subshell().run_words(call.arguments[start:], call.stdin)


def _sail(call: Call) -> str:
    compose = ["docker", "compose"] if call.arguments[:1] == ["down"] else []
    return call.shell.subshell().run_words(compose + call.arguments, call.stdin)


def _watch(call: Call) -> str:
    return call.shell.subshell().run_text(" ".join(call.options("-n --interval", leading=True).operands))


def _run_each_line(call: Call, lines: list[str]) -> None:
    for line in lines:
        call.shell.subshell().run_text(line)


def _hyperfine(call: Call) -> None:
    around = "-p -s -c --prepare --setup --cleanup --conclude"
    options = call.options(f"{around} -w -r -m -M -n --warmup --runs --command-name")
    _run_each_line(call, options.values(around) + options.operands)


def _trap(call: Call) -> str:
    shell = call.shell.subshell()
    shell.unset_reads_as = UNKNOWN  # it runs later, when more has been set
    return shell.run_text("".join(call.options().operands[:1]))


def _tmux(call: Call) -> None:
    if rest := after_phrase(
        call.arguments, "new|new-session|new-window|neww|split-window|send-keys|send|run-shell"
    ):
        words = Options(rest, "-s -t -n -c -x -y -e -F -p", leading=True).operands
        shell = call.shell.subshell()
        shell.cwd = UNKNOWN  # a pane has a folder of its own
        shell.run_text(" ".join(word for word in words if word not in ("Enter", "C-m")))


def _run_per_item(call: Call, command: list[str], items: list[str], placeholder: str) -> str:
    shell = call.shell.subshell()
    if not placeholder or not any(placeholder in word for word in command):
        return shell.run_words([*command, *items])
    filled = ([word.replace(placeholder, item) for word in command] for item in dict.fromkeys(items))
    return "".join(map(shell.run_words, filled))


def _xargs(call: Call) -> str:
    valued = "-I -J -n -P -L -d -a -s -E --max-args --max-procs --delimiter --arg-file"
    options = call.options(valued, leading=True)
    given = read_path(call, options.value("-a --arg-file") or "-").replace("\0", "\n")
    placeholder = options.value("-I -J --replace") or ("{}" if options.has("-i --replace") else "")
    items = given.splitlines() if placeholder or options.has("-0 -d --null") else given.split()
    return _run_per_item(call, options.operands or ["echo"], items, placeholder)


def _parallel(call: Call) -> str:
    words = call.options("-j --jobs -n -N", leading=True).operands
    split = words.index(":::") if ":::" in words else len(words)
    command = " ".join(words[:split])
    items = words[split + 1 :] or call.stdin.splitlines() or [UNKNOWN]
    return _run_per_item(call, ["sh", "-c", command if "{}" in command else command + " {}"], items, "{}")


WRAPPER_PROGRAMS = handlers_by_name(
    {
        " ".join(COMMAND_WRAPPERS): _wrapper,
        "npm pnpm yarn": _node_package_manager,
        "su runuser": _switch_user,
        "flock script nix-shell sg": _command_in_flag,
        "mise nix": _command_after_separator,
        "at batch": lambda call: call.shell.subshell().run_text(call.stdin),
        "sail": _sail,
        "watch": _watch,
        "hyperfine": _hyperfine,
        "concurrently": lambda call: _run_each_line(call, call.options("-n -c -p --names").operands),
        "tmux": _tmux,
        "screen": lambda call: _run_after_flags(call, "-S -c -t", 0),
        "xargs": _xargs,
        "parallel": _parallel,
        "eval": lambda call: call.shell.run_text(" ".join(call.arguments), call.stdin),
        "trap": _trap,
    }
)
