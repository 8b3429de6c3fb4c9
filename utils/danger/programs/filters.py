"""Programs that print files or pass text along, and what survives of it."""

import re

from utils.danger.call import Call, handlers_by_name
from utils.danger.effects import read_path, write_path
from utils.danger.marks import (
    EVERY_ID,
    RUNTIME_PIDS,
    SECRET,
    SECRET_PART,
    SOME_FILES,
    UNKNOWN,
    holds_secret,
    narrowed,
)
from utils.shell.options import Options

_GREP_VALUED = (
    "-e -f -m -A -B -C -g -t -T -d -M -j --regexp --file --max-count --include --exclude "
    "--exclude-dir --glob "
    "--iglob --type --type-not --context --after-context --before-context --replace --sort --sortr --threads "
    "--max-columns --max-depth --max-filesize --ignore --ignore-dir --ignore-file --colors"
)
_HEADINGS_ONLY = ("^\\[", "^#", "^\\[.*\\]", "^\\[.*\\]$")
# With -o: a pattern that ends at the `=`, or can only match a name.
_NAMES_ONLY = r"\^[^.=]*(\[\^=\][*+])?=?|.*=\)?|[\w|\\]+"
# A substitution of whatever follows the `=`, by something that does not bring it back.
_VALUE_MASKING = r"s(\W)(?:.*?[=:].{0,12}?\.(?:\*|\\?\+|\\?\{)\W{0,4}\1(?!\\[12]\1)|.*?\)=\.\*\$?\1)"
_SECRET_WORDS = ("key", "secret", "token", "pass", "auth", "cred", "users")


def _content(call: Call, files: list[str], whole_folder: bool = False) -> str:
    return "".join(read_path(call, name, whole_folder) for name in files or ["-"])


def _exactly(call: Call, text: str, options: Options, *given: str) -> str | None:
    """What the program would print, where `text` holds a secret and its lines are known."""
    if not holds_secret(text):
        return None
    from utils.danger.line_filters import filtered_text

    return filtered_text(call, text, options, list(given))


def _hiding_values(text: str) -> str:
    return text.replace(SECRET, UNKNOWN).replace(SECRET_PART, UNKNOWN)


def _picked_processes(call: Call, pattern: str) -> str:
    """Every line of `ps` begins with the user's name."""
    from utils.danger.programs.processes import pids_matching

    return EVERY_ID if call.shell.lookup("USER") == [pattern.strip("^ ")] else pids_matching(pattern)


def _print_files(call: Call) -> str:
    options = call.options("-o --output --language --line-range")
    text, target = _content(call, options.operands), options.value("-o --output")
    if call.program != "sort" or not target:
        return text
    write_path(call, target, text, saves=target not in options.operands)
    return ""


def _head_or_tail(call: Call) -> str:
    options = call.options("-n -c --lines --bytes")
    texts = (read_path(call, name) for name in options.operands or ["-"])
    text = "".join(_exactly(call, text, options) or text for text in texts)
    count = options.value("-n --lines")
    # The first ten of a runtime's processes are no more the agent's own than all of them.
    is_several_processes = RUNTIME_PIDS in text and count != "1" and "-1" not in call.arguments
    return text if count[:1] == "+" or is_several_processes else narrowed(text)


def _compare(call: Call) -> str | None:
    options = call.options("-x --exclude -I")
    return None if options.has("-q --brief") else narrowed(_content(call, options.operands)) + UNKNOWN


def _searches_env_files(call: Call, options: Options) -> bool:
    """Whether it looks in every file. `rg` and `ag` skip hidden and ignored ones unless told not to."""
    if call.program not in ("rg", "ag"):
        return call.program != "ack"
    unrestricted = len(options.values("-u --unrestricted")) * (2 if call.program == "ag" else 1)
    hidden = unrestricted > 1 or options.has("--hidden -.")
    ignored = unrestricted > 0 or options.has("--no-ignore --no-ignore-vcs")
    return hidden and ignored and not options.has("-t --type")


def _grep(call: Call) -> str:
    options = call.options(_GREP_VALUED)
    given = options.has("-e -f --regexp --file")
    patterns = options.values("-e --regexp") if given else options.operands[:1]
    files = options.operands[not given :]
    recursive = call.program in ("rg", "ag", "ack") or options.has("-r -R --recursive")
    if options.has("-l -L --files-with-matches --files-without-match --files"):
        return "".join(f"{name}/{SOME_FILES}\n" for name in files or ["."])
    if options.has("-q -c --quiet --silent --count"):
        return UNKNOWN
    globs = [name for name in options.values("--include -g --glob") if name[:1] != "!"]
    folders = [name for name in files or ["."] if recursive]
    searched = [f"{folder}/{SOME_FILES}/{name.rpartition('/')[2]}" for folder in folders for name in globs]
    texts = (read_path(call, name, recursive) for name in (files or ["-"]) + searched)
    text = "".join(_exactly(call, text, options, *patterns) or text for text in texts)
    if folders and not (globs or holds_secret(text)) and _searches_env_files(call, options):
        from utils.danger.folder_search import shown_of_env_files

        text = "".join(shown_of_env_files(call, options, patterns, name) for name in folders[:20]) or text
    if options.has("-v --invert-match"):
        return text
    if EVERY_ID in text or RUNTIME_PIDS in text:
        return _picked_processes(call, "|".join(patterns))
    names_only = options.has("-o --only-matching") and all(
        re.fullmatch(_NAMES_ONLY, p[:200]) for p in patterns
    )
    if names_only or all(pattern in _HEADINGS_ONLY for pattern in patterns):
        return _hiding_values(text)
    return narrowed(text)


def _sed(call: Call) -> str:
    options = call.options("-e -f --expression --file")
    operands = [word for word in options.operands if word]  # BSD's `-i ''`
    given = options.has("-e -f --expression --file")
    script = ";".join(options.values("-e --expression") if given else operands[:1])
    files = operands[not given :]
    if options.has("--in-place") or any(re.match(r"-[nErs]*i", word) for word in call.arguments):
        for name in files:
            write_path(call, name, "", replaces=False)
        return ""
    text = _content(call, files)
    if exact := _exactly(call, text, options, script):
        return narrowed(exact) if options.has("-n") else exact
    return after_substitution(narrowed(text) if options.has("-n") else text, script)


def after_substitution(text: str, script: str) -> str:
    return _hiding_values(text) if holds_secret(text) and re.search(_VALUE_MASKING, script[:300]) else text


def _awk(call: Call) -> str:
    options = call.options("-F -v -f")
    program = "" if options.has("-f") else "".join(options.operands[:1])
    text = _content(call, options.operands[not options.has("-f") :])
    text = _exactly(call, text, options, program) or text
    for command in re.findall(r'\bsystem\(\s*"([^"]*)"\s*\)', program):
        call.shell.subshell().run_text(command)
    by_name = "$1" in program and ("=" in options.value("-F") or re.search(r'FS ?= ?"=', program))
    only_tests = re.fullmatch(r"[^{};\n]*\{.*\}\s*", program, re.S) and "print" not in program
    shows_values = not by_name or re.search(r"(?<!length\()\$[02-9N](?![ =!]*=)", program)
    if program.startswith("END") or only_tests or not shows_values:
        return _hiding_values(text)
    if pattern := re.search(r"/([^/]+)/", program) or re.match(r'\s*\$\w+ ?== ?"([^"]+)" ?\{', program):
        return _picked_processes(call, pattern[1]) if EVERY_ID in text else narrowed(text)
    # A bare `{print $2}` keeps every line. A condition before it keeps only some.
    return text.replace(SECRET, SECRET_PART) if program.lstrip().startswith(("{", "NR")) else narrowed(text)


def _cut(call: Call) -> str:
    options = call.options("-d -f -c -b --delimiter --fields")
    text = _content(call, options.operands)
    text = _exactly(call, text, options) or text
    names_only = options.value("-f --fields") == "1" and options.value("-d --delimiter") in ("=", ":")
    return _hiding_values(text) if names_only else text.replace(SECRET, SECRET_PART)


def _jq(call: Call) -> str:
    # A query can look like a file's name, as `.spec.env` does, so only what follows it is a file.
    operands = call.options("--indent -o -p").operands
    start = next((i for i, word in enumerate(operands) if word[:1] in (".", "[", "{")), 0)
    query, *files = operands[start:] or ["."]
    text = _content(call, files)
    picks_a_field = re.match(r"\.\w", query) and not any(word in query.lower() for word in _SECRET_WORDS)
    return _hiding_values(text) if picks_a_field or re.search(r"\b(keys|length)\b", query) else narrowed(text)


def _compress(call: Call) -> str:
    options = call.options()
    return _content(call, options.operands) if options.has("-c --stdout") or not options.operands else ""


def _tee(call: Call) -> str:
    options = call.options()
    for name in options.operands:
        write_path(call, name, call.stdin, replaces=not options.has("-a --append"))
    return call.stdin


def _openssl(call: Call) -> str | None:
    words = call.arguments
    source = words[words.index("-in") + 1] if "-in" in words[:-1] else "-"
    if "-out" in words[:-1]:
        write_path(call, words[words.index("-out") + 1])
    quiet = {"-out", "-pubout", "-pubin"}.intersection(words) or ("-noout" in words and "-text" not in words)
    shows_input = words and words[0] in ("rsa", "ec", "dsa", "pkey", "pkcs8", "base64", "enc")
    return read_path(call, source) if shows_input and not quiet else None


FILTER_PROGRAMS = handlers_by_name(
    {
        "cat tac nl less more most bat batcat view sort uniq rev": _print_files,
        "strings xxd od hexdump base64 base32": _print_files,
        "pv paste column fold fmt pr expand zcat gunzip dos2unix iconv json.tool": _print_files,
        "head tail": _head_or_tail,
        "diff sdiff colordiff comm": _compare,
        "grep egrep fgrep zgrep rg ag ack": _grep,
        "sed gsed": _sed,
        "awk gawk mawk": _awk,
        "cut": _cut,
        "jq yq": _jq,
        "gzip xz bzip2 zstd": _compress,
        "tr envsubst pbcopy xclip xsel wl-copy": lambda call: call.stdin,
        "tee sponge": _tee,
        "openssl": _openssl,
    }
)
