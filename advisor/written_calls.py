"""Tool calls that a model wrote as text, which happens when Ollama's template does not parse its format."""

import ast
import json
import re
from collections.abc import Collection, Iterator

from utils.jsontypes import JsonObject

# The markup of the model families. It is no call where a sentence merely mentions it.
TAGS = (
    r"<(?:[\w-]+:)?(?:tool_?calls?|function_?calls?|tool_use|tools)>|<function[= ]|<invoke |\[TOOL_CALLS\]"
    r"|<[|｜](?:tool|python_tag|channel|start)[^>\n]{0,40}>|```tool_\w+|functools(?=\[)"
)
MARKUP = re.compile(
    rf"(?m)^[ \t]*(?:```\w*\s*)?(?:{TAGS})"
    rf"|(?<![`'\"])(?:{TAGS})(?= ?(?:[\n<{{\[]|\w+(?:>\s*<|[\[{{\n<])|name=))"
)
# Where JSON or a Python call may begin: on a line of its own, perhaps in a fence, or after a colon.
CODE = re.compile(r"(?m)(?:^[ \t]*(?:```\w*\s*)?|(?<=: ))(?=\[?\s*\{|\[?\w+\()")
# A name that opens a line, and then its arguments as JSON or as elements. It counts if a tool has that name.
NAMED_CALL = re.compile(
    r"(?m)^[ \t]*(?:Action: *|<function=|<)?(\w+)(?:[>(]|\s+Action Input:)?\s*(?=\{|<\w+>)"
)
ELEMENT = re.compile(r"\s*<(\w+)>([^<]*)</\1>")
CLOSING = re.compile(r"(?:\s|```|</[\w:]+>)*")
# While text streams in: what is, or may yet become, one of the above.
SUSPECT = re.compile(
    rf"(?m){TAGS}|[<\[][^\s>\]]{{0,40}}\Z|(?<=: )(?:\[?\s*\{{|\[?\w+_\w*\()"
    r"|^[ \t]*(?:`{1,3}\w*\s*)?(?:\[?\s*\{|\[?\w+\(|\[\s*\Z|\w*_\w*\Z)|^[ \t]*`{1,3}\w*\s*\w*\Z"
    r"|^[ \t]*(?:Action:|<?\w+_\w+(?:>| \{| \Z))"
)
XML_CALL = re.compile(
    r'(?s)<(?:function=|invoke name="|tool_call>\s*)(\w+)(.*?)(?:</function>|</invoke>|</tool_call>|\Z)'
)
XML_ARGUMENT = re.compile(
    r'(?s)<(?:parameter=|parameter name="|arg_key>)(\w+)(?:</arg_key>\s*<arg_value|"?)>(.*?)</'
)
NAME_KEYS = ("name", "tool", "tool_name", "function", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "tool_input", "action_input")
# After more words than this, the model has answered, and what follows is an example or an afterthought.
LONGEST_LEAD_IN = 300
_PLACES_TRIED = 50


def _call(name: str, arguments: object) -> JsonObject:
    return {"function": {"name": name, "arguments": arguments}}


def _calls_in(value: object) -> Iterator[JsonObject]:
    """Calls in parsed JSON, under the keys that different families use."""
    if isinstance(value, list):
        for item in value:
            yield from _calls_in(item)
    elif isinstance(value, dict):
        name = next((value[key] for key in NAME_KEYS if isinstance(value.get(key), str)), "")
        arguments = next((value[key] for key in ARGUMENT_KEYS if key in value), None)
        if name and arguments is not None and "description" not in value:  # which a tool's schema has
            yield _call(name, arguments)
        else:
            yield from _calls_in([value.get(key) for key in ("function", "tool_call", "tool_calls")])


def _json_calls(text: str) -> tuple[list[JsonObject], str]:
    """The calls in the JSON values that `text` opens with, and the text after them."""
    calls: list[JsonObject] = []
    while True:
        try:
            value, end = json.JSONDecoder().raw_decode(text)
            if not (found := list(_calls_in(value))):
                return calls, text
        except (ValueError, RecursionError):
            return calls, text
        calls, text = calls + found, re.sub(r"\A(?:[\s,;]|```\w*|</?tool_call>)*", "", text[end:])


def _python_calls(text: str) -> list[JsonObject]:
    try:
        node = ast.parse(text.strip().removesuffix("```").strip(), mode="eval").body
        return [
            _call(
                ast.unparse(call.func),
                {str(word.arg): ast.literal_eval(word.value) for word in call.keywords},
            )
            for call in (node.elts if isinstance(node, ast.List) else [node])
            if isinstance(call, ast.Call)
        ]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return []


def _marked_calls(markup: str) -> list[JsonObject]:
    if (brace := re.search(r"\[?\s*\{", markup)) and (
        calls := _json_calls(markup[brace.start() :].strip())[0]
    ):
        return calls
    return [
        _call(name, {key: value.strip() for key, value in XML_ARGUMENT.findall(body)})
        for name, body in XML_CALL.findall(markup)
    ]


def _named_call(text: str, tool_names: Collection[str]) -> JsonObject | None:
    for found in NAMED_CALL.finditer(text, 0, LONGEST_LEAD_IN + 100):
        if found[1] not in tool_names:
            continue
        code = text[found.end() :]
        try:
            arguments, end = json.JSONDecoder().raw_decode(code)
            rest = code[end:].removeprefix(")")
        except (ValueError, RecursionError):
            arguments, rest = dict(ELEMENT.findall(code)), ELEMENT.sub("", code)
        if arguments and CLOSING.fullmatch(rest):
            return _call(found[1], arguments)
    return None


def _is_example(text: str, marked: re.Match[str]) -> bool:
    """Whether an answer shows the markup: within a sentence, or in a fence with an explanation around it."""
    before = text[: marked.start()]
    fenced = before.count("```") % 2 or marked[0].lstrip().startswith("```")
    if fenced:
        return not text.endswith("```") or len(before) > LONGEST_LEAD_IN
    return before[-1:] not in ("", "\n") and text.endswith(".")


def split_written_calls(text: str, tool_names: Collection[str]) -> tuple[str, list[JsonObject]]:
    """The answer in `text`, and the calls that could be read. Words that lead to a call are no answer."""
    text = text.strip()
    if call := _named_call(text, tool_names):
        return "", [call]
    if (marked := MARKUP.search(text)) and not _is_example(text, marked):
        lead_in = text[: marked.start()].strip()
        return lead_in * (len(lead_in) > LONGEST_LEAD_IN), _marked_calls(text[marked.start() :])
    for place in list(CODE.finditer(text, 0, LONGEST_LEAD_IN + 100))[:_PLACES_TRIED]:
        code = text[place.end() :]
        calls, rest = _json_calls(code)
        alone = place.start() == 0 and bool(calls)
        if not calls:
            calls, rest = _python_calls(code), ""
        ours = any(call["function"]["name"] in tool_names for call in calls)
        if (ours or alone) and CLOSING.fullmatch(rest):
            return "", calls
    broken = re.match(r'(?:```\w*)?\s*\[?\s*\{\s*"name":\s*"\w+",\s*"(?:arguments|parameters)":', text)
    return ("" if broken and len(text) < 2 * LONGEST_LEAD_IN else text), []
