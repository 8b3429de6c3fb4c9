"""Shells and other interpreters: where their code comes from, and what plain code would do."""

from utils.danger.call import Call, handlers_by_name
from utils.danger.effects import read_path, write_path
from utils.danger.marks import DOWNLOAD, UNKNOWN, holds_secret
from utils.danger.programs.filters import after_substitution
from utils.danger.programs.wrappers import WRAPPER_PROGRAMS
from utils.shell.options import Options

# program: (flags whose value is code, other flags that take a value)
_CODE_FLAGS = {
    "python": ("-c", "-m -W -X"),
    "pypy": ("-c", "-m -W -X"),
    "node": ("-e -p --eval --print", "-r --require --import --input-type --env-file"),
    "nodejs": ("-e -p --eval --print", "-r --require"),
    "ruby": ("-e", "-r -I"),
    "perl": ("-e -E", "-I -M -m"),
    "php": ("-r", "-d -c"),
    "tsx": ("-e --eval", "--tsconfig"),
    "ts-node": ("-e --eval", "-r -P"),
    "tclsh": ("", ""),
    "lua": ("-e", "-l"),
    "rscript": ("-e", ""),
    "osascript": ("-e", "-l"),
}


def _shell(call: Call) -> str | None:
    arguments = ["-o" if word == "+o" else word for word in call.arguments if word[:1] != "+" or word == "+o"]
    arguments = ["-c" if word == "--command" else word for word in arguments]
    options = Options(arguments, "-o -O --rcfile --init-file", leading=True)
    shell, operands = call.shell.subshell(), options.operands
    if options.has("-n --version --help"):
        return None
    if options.has("-u"):
        shell.unset_reads_as = UNKNOWN
    shell.exits_on_error = options.has("-e")
    if options.has("-c"):
        shell.set_arguments(operands[2:])
        return shell.run_text("".join(operands[:1]), call.stdin)
    from_stdin = options.has("-s") or not operands
    shell.set_arguments(operands[not from_stdin :])
    code = call.stdin if from_stdin else read_path(call, operands[0])
    if not from_stdin and code == UNKNOWN:  # a script that is not opened is judged by its name
        return shell.run_words(operands, call.stdin) if operands[0].endswith(".sh") else UNKNOWN + "\n"
    return shell.run_text(code)


def _source(call: Call) -> str:
    code = read_path(call, call.arguments[0]) if call.arguments else call.stdin
    if UNKNOWN in code or holds_secret(code):  # it may set any variable
        call.shell.unset_reads_as = UNKNOWN
    return call.shell.run_text(code)


def run_script_file(call: Call) -> str | None:
    """`./script`, where the same command line wrote that script."""
    code = call.context.files.get(call.shell.path(call.words[0]), "")
    first_line = code.partition("\n")[0]
    if not code or (first_line.startswith("#!") and "sh" not in first_line):
        return None
    return call.shell.run_words(["sh", *call.words], call.stdin)


def _judge_code(call: Call, code: str) -> str | None:
    if code.lstrip().startswith(DOWNLOAD):
        call.flag("pipe-to-shell")
        return None
    if call.program in ("python", "pypy"):
        from utils.danger.programs.python_code import judge_python

        return judge_python(call, code)
    from utils.danger.programs.other_code import judge_other_code

    return judge_other_code(call, code)


def _interpreter(call: Call) -> str | None:
    code_flags, valued = _CODE_FLAGS[call.program]
    arguments = call.arguments
    if call.program == "python" and "-m" in arguments[:3] and "-" not in arguments[:1]:
        return call.shell.run_words(arguments[arguments.index("-m") + 1 :], call.stdin)
    options = Options(arguments, f"{code_flags} {valued}", leading=True)
    if options.has(code_flags):
        if call.program in ("perl", "ruby") and options.has("-p -n") and not options.has("-i"):
            text = "".join(read_path(call, name) for name in options.operands or ["-"])
            return after_substitution(text, options.value(code_flags))
        for name in options.operands if call.program in ("perl", "ruby") and options.has("-i") else ():
            write_path(call, name, "", replaces=False)
        return _judge_code(call, "\n".join(options.values(code_flags)))
    if options.has("-c --check -l -v -V --version -m"):
        return None
    script = options.operands[0] if options.operands and options.dashes != 0 else "-"
    code = read_path(call, script)
    if code != UNKNOWN:
        return _judge_code(call, code)
    # `python manage.py flush` and `php artisan db:wipe` are judged by the script's name.
    return call.shell.run_words(options.operands, call.stdin)


def _javascript_runtime(call: Call) -> str | None:
    options = call.options("-e --eval -p")
    operands = options.operands
    if options.has("-e --eval -p") or operands[:1] == ["eval"]:
        return _judge_code(call, options.value("-e --eval -p") or operands[-1])
    if operands[:1] == ["run"] and options.has("-A --allow-all") and "://" in "".join(operands[1:2]):
        return _judge_code(call, DOWNLOAD)
    if operands[-1:] == ["-"]:
        return _judge_code(call, call.stdin)
    return WRAPPER_PROGRAMS["pnpm"](call)


INTERPRETER_PROGRAMS = handlers_by_name(
    {
        "sh bash zsh dash ash ksh mksh nu fish csh tcsh": _shell,
        "source .": _source,
        " ".join(_CODE_FLAGS): _interpreter,
        "bun deno": _javascript_runtime,
    }
)
