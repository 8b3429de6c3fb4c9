"""The tree that `parse_shell` builds, and a walk over it."""

from collections.abc import Iterator


class WordPart:
    """A piece of a word. `kind` is one of:

    text          `text`, with quotes and escapes removed
    variable      `$name`, or `${name<operator><operand>}`
    substitution  `$(script)` or backticks
    process       `<(script)` or `>(script)`
    arithmetic    `$((operand))`

    For all but the first, `text` is the source as typed.
    """

    __slots__ = ("kind", "name", "operand", "operator", "quoted", "script", "text")

    def __init__(self, kind: str, text: str, quoted: bool, name: str = "") -> None:
        self.kind = kind
        self.text = text
        self.quoted = quoted
        self.name = name
        self.operator = ""
        self.operand: Word | None = None
        self.script: Script | None = None


class Word:
    __slots__ = ("parts", "raw")

    def __init__(self, parts: list[WordPart], raw: str) -> None:
        self.parts = parts
        self.raw = raw

    @property
    def text(self) -> str:
        """Without its quotes, and with expansions as typed."""
        parts = self.parts
        return parts[0].text if len(parts) == 1 else "".join([part.text for part in parts])

    def scripts(self) -> Iterator["Script"]:
        """The commands that expanding this word runs."""
        for part in self.parts:
            if part.script:
                yield part.script
            elif part.operand:
                yield from part.operand.scripts()


class Redirect:
    """`descriptor operator target`. A heredoc's target is its body."""

    __slots__ = ("descriptor", "operator", "target")

    def __init__(self, descriptor: str, operator: str, target: Word) -> None:
        self.descriptor = descriptor
        self.operator = operator
        self.target = target


class Assignment:
    """`name=value`, `name+=value` or `name=(values)`."""

    __slots__ = ("appends", "is_array", "name", "values")

    def __init__(self, name: str, values: list[Word], appends: bool, is_array: bool) -> None:
        self.name = name
        self.values = values
        self.appends = appends
        self.is_array = is_array


class Command:
    """One stage of a pipeline. By `kind`:

    simple            `assignments` and `words`. What `export`, `local` and their kin set is in `assignments`
    subshell, group   one of `bodies`
    if                `bodies` in the order written: condition, branch, ..., and perhaps a last branch
    while, until      the condition and the body
    for               `name` takes each of `words`; one body. In `for ((...))`, `name` is empty
    case              `words` are the subject and the patterns; a body for each branch
    function          `name`, and one body
    test              the `words` of `[[ ]]` or `(( ))`
    """

    __slots__ = ("assignments", "bodies", "kind", "name", "redirects", "words")

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.name = ""
        self.assignments: list[Assignment] = []
        self.words: list[Word] = []
        self.redirects: list[Redirect] = []
        self.bodies: list[Script] = []

    @property
    def program(self) -> str:
        """A simple command's first word, without its folder."""
        return self.words[0].text.rpartition("/")[2] if self.kind == "simple" and self.words else ""

    def substitutions(self) -> Iterator["Script"]:
        values = [value for assignment in self.assignments for value in assignment.values]
        for word in (*values, *self.words, *(redirect.target for redirect in self.redirects)):
            yield from word.scripts()


class Pipeline:
    """`after` is the `&&` or `||` before it, if any. `detached` means that its list ends in `&`."""

    __slots__ = ("after", "detached", "stages")

    def __init__(self, stages: list[Command], after: str) -> None:
        self.stages = stages
        self.after = after
        self.detached = False


class Script:
    """The outermost script also holds every comment, and the stretches that could not be parsed."""

    __slots__ = ("comments", "pipelines", "unparsed")

    def __init__(self, pipelines: list[Pipeline]) -> None:
        self.pipelines = pipelines
        self.comments: list[str] = []
        self.unparsed: list[str] = []


def walk_pipelines(
    script: Script, *, substitutions: bool = True, within: tuple[Command, ...] = ()
) -> Iterator[tuple[Pipeline, tuple[Command, ...]]]:
    """Every pipeline, with the commands that it lies within, outermost first."""
    for pipeline in script.pipelines:
        yield pipeline, within
        for stage in pipeline.stages:
            for inner in (*(stage.substitutions() if substitutions else ()), *stage.bodies):
                yield from walk_pipelines(inner, substitutions=substitutions, within=(*within, stage))
