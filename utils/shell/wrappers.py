"""Programs that run the command written after them, such as `sudo`, `timeout` and `uv run`."""

from utils.shell.options import Options, after_phrase

NODE_RUNNER_FLAGS = "-p --package -w --workspace --filter -F -C --dir --cwd --prefix"
_UV_FLAGS = (
    "--with --with-requirements --from --python -p --project --directory --package --extra --group "
    "--env-file --index"
)
# program: (flags that take a value, operands that come before the command)
_PREFIX_WRAPPERS = {
    "sudo": ("-u -g -h -p -C -D -R -r -t -T -U --user --group --host --prompt --chdir", 0),
    "doas": ("-u -C", 0),
    "pkexec": ("--user", 0),
    "env": ("-u -C -S --unset --chdir --split-string", 0),
    "timeout": ("-k -s --kill-after --signal", 1),
    "gtimeout": ("-k -s --kill-after --signal", 1),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n --class --classdata", 0),
    "stdbuf": ("-i -o -e", 0),
    "time": ("-f -o --format --output", 0),
    "exec": ("-a", 0),
    "caffeinate": ("-t -w", 0),
    "strace": ("-e -o -p -s -u", 0),
    "systemd-run": ("-p -u -E --unit --property --uid", 0),
    "nsenter": ("-t --target", 0),
    "xvfb-run": ("-n -s -f", 0),
    "sshpass": ("-p -f -d", 0),
    "dotenv": ("-e -f -v", 0),
    "env-cmd": ("-f -e -r", 0),
    "wsl": ("-d -u --distribution --user --cd", 0),
    "npx": (NODE_RUNNER_FLAGS, 0),
    "uvx": (_UV_FLAGS, 0),
    **dict.fromkeys("gosu su-exec chroot taskset chrt setuidgid".split(), ("", 1)),
    **dict.fromkeys(
        "command builtin nohup setsid busybox unbuffer chronic fakeroot coproc noglob".split(), ("", 0)
    ),
    **dict.fromkeys(
        "bunx pnpx cross-env proxychains torsocks winpty spring run0 rtk shx arch unshare".split(), ("", 0)
    ),
}
# program: (its subcommand that runs a command, then as above)
_SUBCOMMAND_WRAPPERS = {
    "uv": ("run", _UV_FLAGS, 0),
    "conda": ("run", "-n -p --name --prefix", 0),
    "micromamba": ("run", "-n -p --name --prefix", 0),
    "mamba": ("run", "-n -p --name --prefix", 0),
    "direnv": ("exec", "", 1),
    "aws-vault": ("exec", "-d --duration", 1),
    **dict.fromkeys("poetry pipenv pdm hatch rye pipx pixi devbox".split(), ("run", "-e --spec", 0)),
    **dict.fromkeys(
        "doppler op infisical dotenvx".split(), ("run", "-c -p -f --config --project --env --env-file", 0)
    ),
    **dict.fromkeys("bundle rbenv pyenv asdf composer ddev".split(), ("exec", "", 0)),
}
COMMAND_WRAPPERS = (*_PREFIX_WRAPPERS, *_SUBCOMMAND_WRAPPERS)
# With these flags a wrapper only reports, or edits a file.
_RUNS_NOTHING = {"command": "-v -V", "sudo": "-l -e -v"}


def split_wrapper(program: str, arguments: list[str]) -> tuple[Options, list[str]] | None:
    """A wrapper's own options and the words that it runs, or None if this call runs no command."""
    if program in _PREFIX_WRAPPERS:
        valued, skipped = _PREFIX_WRAPPERS[program]
    elif program in _SUBCOMMAND_WRAPPERS:
        phrase, valued, skipped = _SUBCOMMAND_WRAPPERS[program]
        arguments = arguments[program == "uv" and arguments[:1] == ["tool"] :]
        if (rest := after_phrase(arguments, phrase)) is None:
            return None
        arguments = rest
    else:
        return None
    options = Options(arguments, valued, leading=True)
    if options.has(_RUNS_NOTHING.get(program, "")):
        return None
    return options, options.value("-S --split-string").split() + options.operands[skipped:]


def without_wrappers(words: list[str]) -> tuple[list[str], str]:
    """The command that finally runs, and the duration given to a `timeout` on the way, as typed."""
    time_limit = ""
    for _ in range(64):  # each round copies the words, so a command of nothing but wrappers must end
        program = "".join(words[:1]).rpartition("/")[2]
        if not (found := split_wrapper(program, words[1:])):
            break
        options, words = found
        if program in ("timeout", "gtimeout"):
            time_limit = "".join(options.operands[:1])
        start = next((i for i, word in enumerate(words) if word not in ("-", "--") and "=" not in word), None)
        words = [] if start is None else words[start:]
    return words, time_limit
