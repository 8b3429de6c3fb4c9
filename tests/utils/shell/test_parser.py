import random

import pytest

from utils.shell.parser import SHELL_LENGTH_LIMIT, parse_shell
from utils.shell.syntax import walk_pipelines
from utils.shell.tags import has_tag
from utils.shell.words import ShellLimitError


def commands(script):
    stages = (stage for pipeline, _ in walk_pipelines(script) for stage in pipeline.stages)
    return [[word.text for word in stage.words] for stage in stages if stage.program]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a 'b c' \"d $e\" f\\ g ''", [["a", "b c", "d $e", "f g", ""]]),
        ("a $'x\\ty\\x41\\'' $\"z\"", [["a", "x\tyA'", "z"]]),
        ("a \\\n  b#c # d", [["a", "b#c"]]),
        ("X=1 Y=(a b) c 2>&1 >f <<<s d", [["c", "d"]]),
        ("ls | sort | uniq\nrm -rf x 2>/dev/null", [["ls"], ["sort"], ["uniq"], ["rm", "-rf", "x"]]),
        ("python3 - <<'EOF' 2>&1 | tail -5\n$(a)\nEOF\nb", [["python3", "-"], ["tail", "-5"], ["b"]]),
        ("cat <<A <<-B\n$(a)\nA\n\t`b`\n\tB\nc", [["cat"], ["a"], ["b"], ["c"]]),
        ("x=$(cat <<E\nit's )\nE)\nb", [["cat"], ["b"]]),
        ("[[ $a =~ ^(x|y)$ && -n $(b) ]] && c", [["b"], ["c"]]),
        ("(( n = 1 << $(a) )); ((b); c)", [["a"], ["b"], ["c"]]),
        ("case $(a) in (x|y) b;; *) c;& esac", [["a"], ["b"], ["c"]]),
        ("rm !(keep|this) done", [["rm", "!(keep|this)", "done"]]),
        ("f() { a; }; function g { b; }; time -p ! c", [["a"], ["b"], ["c"]]),
        ("a\r\nb c\r\n", [["a"], ["b", "c"]]),
        ('a "${x:-$(b "}")}"', [["a", '${x:-$(b "}")}'], ["b", "}"]]),
    ],
)
def test_commands_and_their_words(source, expected):
    script = parse_shell(source)
    assert (commands(script), script.unparsed) == (expected, [])


def test_operators_between_pipelines():
    pipelines = parse_shell("a; b && c || d & e").pipelines
    found = [(pipeline.after, pipeline.detached) for pipeline in pipelines]
    assert found == [("", False), ("", True), ("&&", True), ("||", True), ("", False)]


@pytest.mark.parametrize(
    ("source", "parsed", "unparsed"),
    [
        ("a; echo it's\nb", [["a"], ["b"]], ["echo it's"]),
        ("a )\nb", [["a"], ["b"]], [")"]),
        ("if a; then\nb", [["b"]], ["if a; then"]),
        ("a | | b\nc", [["c"]], ["a | | b"]),
    ],
)
def test_a_line_that_is_not_bash_is_set_aside(source, parsed, unparsed):
    script = parse_shell(source)
    assert (commands(script), script.unparsed) == (parsed, unparsed)


@pytest.mark.parametrize(
    "source",
    [
        "$(" * 100 + ")" * 100,
        "{ " * 100,
        "${a:-" * 100,
        "f() " * 100,
        "a" * (SHELL_LENGTH_LIMIT + 1),
        "a " * 500_000,
    ],
    ids=["substitutions", "groups", "variables", "functions", "length", "words"],
)
def test_limits(source):
    with pytest.raises(ShellLimitError):
        parse_shell(source)


def test_any_text_parses_or_is_set_aside():
    pieces = [
        *"a $ ( ) (( )) { } [[ ]] ' \" ` \\ # ; ;; & | < > << E = if then fi for in do done case esac".split()
    ]
    pieces += [" "] * 12 + ["\n"] * 3
    chance = random.Random(1)
    for _ in range(5000):
        source = "".join(chance.choices(pieces, k=chance.randint(1, 25)))
        script = parse_shell(source + "\n")
        assert all(stretch.strip() for stretch in script.unparsed), source


@pytest.mark.parametrize(
    ("command", "tagged"),
    [
        ("a # TAG", True),
        ("#TAG: the user asked\na", True),
        ("echo it's # TAG", True),
        ("echo '# TAG'", False),
        ("a # TAGGED", False),
        ("cat <<E\n# TAG\nE", False),
    ],
)
def test_tags(command, tagged):
    assert has_tag(command, "TAG") is tagged
