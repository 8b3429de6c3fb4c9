"""Starting a script: in this process if it needs no packages, and through uv if it does."""

import os
import sys
from _frozen_importlib_external import SourceFileLoader  # importlib.machinery's, without its imports


def start(arguments: list[str]) -> None:
    if arguments == ["--check"]:
        _confirm_python()
        return
    script = os.path.join(sys.path[0], arguments[0])
    try:
        with open(script, "rb") as file:
            source = file.read()
    except OSError as error:
        sys.exit(f"hookrack: {script}: {error.strerror}. Run: hookrack install --repair")
    if _declares_packages(source):
        _run_with_packages(script, arguments[1:])
    sys.argv = [script, *arguments[1:]]
    main = sys.modules["__main__"] = type(sys)("__main__")
    main.__file__ = script
    SourceFileLoader("__main__", script).exec_module(main)  # unlike `python SCRIPT`, it keeps the bytecode


def _declares_packages(source: bytes) -> bool:
    """Whether the header's list has an item. To import a TOML parser would cost more than a whole hook."""
    listed = source.partition(b"# /// script")[2].partition(b"# dependencies")[2].partition(b"]")[0]
    return bool(listed.strip(b" =[#\r\n"))


def _confirm_python() -> None:
    """Tell launch.sh that this Python works, and have it start here next time."""
    from utils.programs import lasting_python, remember_program

    remember_program("python", lasting_python())
    sys.stdout.buffer.write(b"works " + os.fsencode(lasting_python()))


def _run_with_packages(script: str, arguments: list[str]) -> None:
    from utils.companion import companion_environment, uv_run_command
    from utils.programs import GET_UV, remembered_program
    from utils.protocol import WAKE_STATUS, WAKE_STATUS_VARIABLE

    is_hook = os.path.basename(os.path.dirname(script)) == "hooks"
    command, environment = uv_run_command(script), companion_environment()
    if not command:
        # The Python that ran `hookrack install` has the commands' packages, but not the hooks'.
        if is_hook or not (python := remembered_program("command-python")):
            sys.exit(f"hookrack: {os.path.basename(script)} needs uv for its packages. {GET_UV}")
        command = [python, "-I", script]
    if sys.platform == "win32":
        import subprocess

        if not is_hook:
            sys.exit(subprocess.call([*command, *arguments], env=environment))
        # There may be no shell to keep uv's own exit status 2 from blocking a tool.
        asked = int(environment.get(WAKE_STATUS_VARIABLE, 2))
        status = subprocess.call(command, env=environment | {WAKE_STATUS_VARIABLE: str(WAKE_STATUS)})
        sys.exit({0: 0, WAKE_STATUS: asked}.get(status, 1))
    os.execve(command[0], [*command, *arguments], environment)
