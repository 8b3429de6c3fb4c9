"""Scripts of harmless markers are run by bash. The scanner must find each that ran, and none that is data."""

import itertools
import random

import pytest

from tests.support.parts import program
from utils.shell.parser import parse_shell
from utils.shell.syntax import walk_pipelines

pytestmark = pytest.mark.slow

PRELUDE = 'mark() { echo "$1" >>"$HOME/ran"; }\n'
# A and B are scripts, C is one marker, D is a marker as data, and E is a fresh heredoc delimiter.
FORMS = [
    *("«A»; «B»", "«A»\n«B»", "«A» && «B»", "! «C» ||\n«B»", "«C» | «C»", "«C» |&\n «C»", "«C» & wait"),
    *("( «A» )", "{ «A»; } 2>&1", "X=1 «C» 2>/dev/null", ">/dev/null «C»", "time «C»", "«C» \\\n x"),
    *(": $( «A» )", ': "a $( «A» ) b"', ": `«C»`", ': "`«C»`"', ": `: \\`«C»\\``", "cat <( «A» )"),
    *("x=$( «A» )", "x=(a $( «A» )\n b)", "export x=$( «A» )", ": ${no:-$( «A» )}", ': "${no:-"$( «A» )"}"'),
    *(": $(( 1 + $( «A» ) 2 ))", "(( 1 < $( «A» ) 2 ))", "[[ a < b && ( -z $( «A» ) ) ]]", "cat <<<$( «A» )"),
    *("if «A»; then «B»; fi", "if false; then :; elif false; then :; else «A»; fi"),
    *("for i in 1 $( «A» ); do «B»; done", "for ((i=0; i<1; i++)) do «A»; done"),
    *("while «A»; do «B»; break; done", "until false\ndo «A»; break\ndone </dev/null"),
    *("case x in y) :;; x|z) «A»;; esac", "case $( «A» ) in\n(*) «B»\nesac"),
    *("«E»() { «A»; }; «E»", "function «E» { «A»; }\n«E»"),
    *("{ cat <<«E»\nit's \" $( «C» ) `«C»` \\$(«D»)\n«E»\n}", "{ cat <<'«E»' | «C»\n$(«D») ) '\n«E»\n}"),
    *("{ cat <<-«E»; «C»\n\t«D»\n\t«E»\n}", ": \"$(cat <<'«E»'\ndon't ) `«D»`\n«E»\n)\""),
    *(
        ": '$(«D»); «D»'",
        ': "; «D» \\$(«D»)"',
        ": $'\\'; «D»'",
        "{ : # it's $(«D»)\n}",
        ": a\\; «D»",
        ": a#b; «C»",
    ),
]


def generate(chance, numbers, depth):
    if not depth:
        return f"mark code{next(numbers)}"
    script = chance.choice(FORMS).replace("«E»", f"E{next(numbers)}")
    fillers = {
        "«C»": lambda: f"mark code{next(numbers)}",
        "«D»": lambda: f"mark data{next(numbers)}",
        "«A»": lambda: generate(chance, numbers, depth - 1),
        "«B»": lambda: generate(chance, numbers, depth - 1),
    }
    for hole, fill in fillers.items():
        while hole in script:
            script = script.replace(hole, fill(), 1)
    return script


@pytest.mark.parametrize("seed", range(4))
def test_the_scanner_finds_every_marker_that_bash_runs(box, seed):
    chance, numbers = random.Random(seed), itertools.count()
    scripts = [generate(chance, numbers, depth=chance.randint(1, 4)) for _ in range(100)]
    files = [box.write(f"{number}.sh", script + "\n") for number, script in enumerate(scripts)]
    box.run(program("bash"), "-c", PRELUDE + 'for f; do (. "$f") >/dev/null; done', "-", *files)
    ran = set((box.home / "ran").read_text().split())

    found = set()
    for source in scripts:
        script = parse_shell(source)
        assert script.unparsed == [], source
        stages = (stage for pipeline, _ in walk_pipelines(script) for stage in pipeline.stages)
        found |= {stage.words[1].text for stage in stages if stage.program == "mark"}

    assert len(ran) > 100
    assert ran - found == set()
    assert [marker for marker in found if marker.startswith("data")] == []
