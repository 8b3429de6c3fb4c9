"""Any agent's tool call as calls of Claude Code's tools. A patch, or a list of files, makes several."""

import os

from utils.errors import UserError
from utils.jsontypes import JsonObject

NeutralCall = tuple[str, JsonObject]

# The agents' names do not contradict each other, so one table serves all. Keys are in lower case.
NEUTRAL_TOOLS = {
    name: tool
    for tool, names in {
        "Bash": "bash shell run_shell_command monitor",
        "PowerShell": "powershell",
        "Read": "read view read_file read_many_files",
        "Grep": "grep rg grep_search search_file_content",
        "Edit": "edit replace multiedit",
        "Write": "write create write_file",
        "Delete": "delete",
        "Patch": "apply_patch patch",
    }.items()
    for name in names.split()
}
_NEUTRAL_ARGUMENTS = {
    name: argument
    for argument, names in {
        "file_path": "path paths filePath absolute_path target_file",
        "folder": "directory dir_path workdir working_directory cwd",
        "content": "file_text contents",
        "old_string": "old_str oldString oldText",
        "new_string": "new_str newString newText",
        "replace_all": "replaceAll allow_multiple",
        "glob": "include include_pattern",
        "command": "cmd patchText input",
        "-i": "ignoreCase",
        "-A": "after",
        "-B": "before",
        "literal": "fixed_strings",
    }.items()
    for name in names.split()
}


def _renamed(arguments: JsonObject) -> JsonObject:
    return {_NEUTRAL_ARGUMENTS.get(key, key): value for key, value in arguments.items() if value is not None}


def _command_line(words: list[str]) -> str:
    from shlex import join

    return join(words)


def _shell_words(program: str, *paths: str) -> str:
    return _command_line([program, "--", *paths])


def _edits_in_patch(path: str, lines: list[str]) -> list[NeutralCall]:
    hunks = "\n".join(["", *lines]).split("\n@@")
    sides = [[line for line in hunk.split("\n")[1:] if line[:1] in " +-"] for hunk in hunks]

    def without(mark: str, hunk: list[str]) -> str:
        return "\n".join(line[1:] for line in hunk if line[:1] != mark)

    return [
        ("Edit", {"file_path": path, "old_string": without("+", hunk), "new_string": without("-", hunk)})
        for hunk in sides
        if hunk
    ]


def _calls_in_patch(patch: str) -> list[NeutralCall]:
    """Claude Code has no tool that deletes or moves a file, so those become the commands that do."""
    files: list[tuple[str, str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        in_update = bool(files) and files[-1][0] == "Update"  # where a leading space marks an unchanged line
        heading, _, path = (line if in_update else line.lstrip()).partition(": ")
        if heading in ("*** Add File", "*** Update File", "*** Delete File"):
            files.append((heading.split()[1], path.strip(), []))
        elif files:
            files[-1][2].append(line)
    calls: list[NeutralCall] = []
    commands = []
    for act, path, lines in files:
        if act == "Add":
            content = "".join(f"{line[1:]}\n" for line in lines if line[:1] == "+")
            calls.append(("Write", {"file_path": path, "content": content}))
        elif act == "Delete":
            commands.append(_shell_words("rm", path))
        else:
            calls += _edits_in_patch(path, lines)
            targets = [line.partition(": ")[2].strip() for line in lines if line.startswith("*** Move to: ")]
            commands += [_shell_words("mv", path, target) for target in targets]
    return calls + [("Bash", {"command": "; ".join(commands)})] * bool(commands)


def _search_calls(name: str, given: JsonObject) -> list[NeutralCall]:
    """Unlike Claude Code's search, these show the matching lines unless they are told not to."""
    paths = given.pop("file_path", "") or given.pop("folder", "") or "."
    given.setdefault("output_mode", "files_with_matches" if given.get("names_only") else "content")
    if name in ("grep_search", "search_file_content"):
        given["-i"] = not given.get("case_sensitive")
    if given.get("literal"):
        given["pattern"] = "".join(f"\\{c}" if c in "\\.^$*+?()[]{}|" else c for c in given["pattern"])
    return [("Grep", given | {"path": path}) for path in ([paths] if isinstance(paths, str) else paths)]


def _file_calls(tool: str, given: JsonObject) -> list[NeutralCall]:
    first, last = given.get("view_range") or (given.get("start_line", 0), given.get("end_line", 0))
    if first or last:
        given |= {"offset": first or 1} | ({"limit": last - (first or 1) + 1} if last > 0 else {})
    paths = given.get("file_path") or given["glob"]
    edits = [_renamed(edit) for edit in given.pop("edits", [{}])]
    return [
        ("Bash", {"command": _shell_words("rm", path)})
        if tool == "Delete"
        else (tool, given | edit | {"file_path": path})
        for path in ([paths] if isinstance(paths, str) else paths)
        for edit in edits
    ]


def _shell_calls(tool: str, given: JsonObject) -> list[NeutralCall]:
    """A list is a program and its arguments, whichever shell the agent has."""
    command = given["command"]
    if not isinstance(command, list):
        return [(tool, given)]
    if command[:1] == ["apply_patch"]:
        return _calls_in_patch(command[1])
    return [("Bash", given | {"command": _command_line(command)})]


def _neutral_tool(name: str, arguments: object) -> str | None:
    """Agents rename their shell tools, so an unknown tool that is given a command is taken for one."""
    command = isinstance(arguments, dict) and (arguments.get("command") or arguments.get("cmd"))
    runs_command = isinstance(command, str | list) and not name.lower().startswith("mcp")
    return NEUTRAL_TOOLS.get(name.lower(), "Bash" if runs_command else None)


def neutral_calls(name: str, arguments: object, cwd: str, shell: str) -> list[JsonObject]:
    """For each call, the fields of its payload. `shell` is the tool that the agent's shell counts as."""
    tool = _neutral_tool(name, arguments)
    if tool is None:
        return [{"tool_name": name, "tool_input": arguments if isinstance(arguments, dict) else {}}]
    given: JsonObject = _renamed(arguments) if isinstance(arguments, dict) else {"command": arguments}
    try:
        if tool == "Patch" or (tool == "Edit" and "file_path" not in given):
            patch = given["command"]
            calls = _calls_in_patch(patch[-1] if isinstance(patch, list) else patch)
        elif tool in ("Bash", "PowerShell"):
            cwd = os.path.join(cwd, given.pop("folder")) if given.get("folder") else cwd
            calls = _shell_calls(shell if tool == "Bash" else tool, given)
        else:
            calls = _search_calls(name.lower(), given) if tool == "Grep" else _file_calls(tool, given)
    except (LookupError, TypeError, AttributeError, ValueError):
        raise UserError(f"The tool {name} came with arguments that hookrack does not know.") from None
    return [{"tool_name": tool, "tool_input": tool_input, "cwd": cwd} for tool, tool_input in calls]
