"""Opt-out tags: `# TAG` in a comment of the command. The same word as data is no tag."""


def has_tag(command: str, tag: str) -> bool:
    if tag not in command:
        return False
    from utils.shell.parser import parse_shell
    from utils.shell.words import ShellLimitError

    try:
        script = parse_shell(command)
        comments, unparsed = script.comments, script.unparsed
    except ShellLimitError:
        comments, unparsed = [], command.splitlines()[-1:]
    comments += [line.rpartition("#")[2] for line in unparsed if "#" in line]
    return any(word.strip("#:,.[]()") == tag for comment in comments for word in comment.split())
