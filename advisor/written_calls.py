"""Tool calls that a model wrote as text, which happens when Ollama's template does not parse its format."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from advisor.chat import without_thinking
from utils.jsontypes import JsonObject

# The markup of the model families. It is no call where a sentence merely mentions it.
TAGS = (
    r"<(?:[\w-]+:)?(?:tool_?calls?|function_?calls?|tool_use|tools)>|<function[= ]|<invoke |\[TOOL_CALLS\]"
    r"|<[|｜](?i:tool|python_tag|channel|start|action|dsml)[^>\n]{0,40}>|```tool_\w+|functools(?=\[)"
)
MARKUP = re.compile(
    rf"(?m)^[ \t]*(?:```\w*\s*)?(?:{TAGS})"
    rf"|(?<![`'\"])(?:{TAGS})(?= ?(?:[\n<{{\[]|\w+(?:>\s*<|[\[{{\n<])|name=))"
)
# Where JSON or a Python call may begin: on a line of its own, perhaps in a fence, or after a colon.
CODE = re.compile(r"(?m)(?:^[ \t]*(?:```\w*\s*)?|(?<=: ))(?=\[?\s*\{|\[?\w+\()")
# Formats are too many to list, but around a tool's name and arguments they have only signs and these words.
FILLER = (
    r"(?:[\W\d_]|tools?|call(?:s|ing)?|functions?|name|type|use|request|recipient|action|invoke|start|end"
    r"|arguments|args|param(?:eter)?s?|input|with|escape|json|yaml|xml|commentary|to|default_api|print"
    r"|eo[mt]_id|im_end){0,80}+"
)
VALUE = r"""(?:<escape>)?(?P<value>"(?:[^"\\]|\\.)*"|'[^']*'|[^\s<,;)}`]+)"""
CLOSING = re.compile(r"(?:\s|```|</[\w:]+>)*")
# While text streams in: what is, or may yet become, one of the above.
SUSPECT = re.compile(
    rf"(?m){TAGS}|[<\[][^\s>\]]{{0,40}}\Z|(?<=: )(?:\[?\s*\{{|\[?\w+_\w*\()"
    r"|^[ \t]*(?:`{1,3}\w*\s*)?(?:\[?\s*\{|\[?\w+\(|\[\s*\Z|\w*_\w*\Z)|^[ \t]*`{1,3}\w*\s*\w*\Z"
    r"|^[ \t]*(?:(?i:action|tool|call):|<?\w+_\w+(?:[>\[]| \{| \Z)|<\w+ |`?functions\.|to=)"
)
XML_CALL = re.compile(
    r'(?s)<(?:function=|invoke name="|tool_call>\s*)(\w+)(.*?)(?:</function>|</invoke>|</tool_call>|\Z)'
)
XML_ARGUMENT = re.compile(
    r'(?s)<(?:parameter=|parameter name="|arg_key>)(\w+)(?:</arg_key>\s*<arg_value|"?)>(.*?)</'
)
NAME_KEYS = ("name", "tool", "tool_name", "function", "action")
WRAPPER_KEYS = ("function", "function_call", "tool_call", "tool_calls")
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
            yield from _calls_in([value.get(key) for key in WRAPPER_KEYS])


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


def _argument_value(written: str) -> object:
    with suppress(ValueError):
        return json.loads(written) if written.startswith('"') else written.strip("'")
    return written[1:-1]  # a pattern whose backslashes were not doubled


def _named_call(text: str, schemas: Mapping[str, JsonObject]) -> JsonObject | None:
    """A call that ends `text`, in any format that gives a tool's name and then its arguments by name."""
    opening = re.compile(rf"(?im)(?:^|(?<=[.:!] )){FILLER}(?-i:({'|'.join(map(re.escape, schemas))}))\b")
    for found in opening.finditer(text, 0, LONGEST_LEAD_IN + 100) if schemas else ():
        keys = "|".join(map(re.escape, schemas[found[1]].get("properties", ()))) or "(?!)"
        argument = re.compile(rf"""(?i){FILLER}(?P<key>{keys})["']?\s*[:=>]\s*{VALUE}(?:\s*</(?P=key)>)?""")
        arguments, end = {}, found.end()
        while given := argument.match(text, end):
            arguments[given["key"]], end = _argument_value(given["value"]), given.end()
        # A name alone may be the answer to a question about the project's own functions.
        is_call = arguments or (not schemas[found[1]].get("required") and re.search(r"[{<]", found[0]))
        if is_call and re.fullmatch(rf"(?i){FILLER}(?:{found[1]}>)?(?<!\.)", text[end:]):
            return _call(found[1], arguments)
    return None


def _is_example(text: str, marked: re.Match[str]) -> bool:
    """Whether an answer shows the markup: within a sentence, or in a fence with an explanation around it."""
    before = text[: marked.start()]
    fenced = before.count("```") % 2 or marked[0].lstrip().startswith("```")
    if fenced:
        return not text.endswith("```") or len(before) > LONGEST_LEAD_IN
    return bool(re.search(r"[^\s.!] *\Z", before)) and text.endswith(".")


def split_written_calls(text: str, schemas: Mapping[str, JsonObject]) -> tuple[str, list[JsonObject]]:
    """The answer in `text`, and the calls that could be read. Words that lead to a call are no answer.

    `schemas` has the parameters of each tool on offer.
    """
    spoken = without_thinking(text := text.strip())
    answer, calls = _split_known_formats(spoken, schemas)
    if not any(call["function"]["arguments"] for call in calls) and (named := _named_call(spoken, schemas)):
        return "", [named]
    return (text.removesuffix(spoken) + answer if answer else ""), calls


def _split_known_formats(text: str, schemas: Mapping[str, JsonObject]) -> tuple[str, list[JsonObject]]:
    if (marked := MARKUP.search(text)) and not _is_example(text, marked):
        lead_in = text[: marked.start()].strip()
        return lead_in * (len(lead_in) > LONGEST_LEAD_IN), _marked_calls(text[marked.start() :])
    for place in list(CODE.finditer(text))[:_PLACES_TRIED]:
        code, is_late = text[place.end() :], place.start() > LONGEST_LEAD_IN + 100
        calls, rest = _json_calls(code)
        alone = place.start() == 0 and bool(calls)
        if not (calls or is_late):  # late in an answer, Python is advice
            calls, rest = _python_calls(code), ""
        ours = any(call["function"]["name"] in schemas for call in calls)
        if (ours or alone) and CLOSING.fullmatch(rest):
            return text[: place.start()].strip() * is_late, calls
    broken = re.match(r'(?:```\w*)?\s*\[?\s*\{\s*"name":\s*"\w+",\s*"(?:arguments|parameters)":', text)
    is_stray_tag = re.fullmatch(r"</(?:tool_call|function)>", text)  # the server took the rest
    return ("" if is_stray_tag or (broken and len(text) < 2 * LONGEST_LEAD_IN) else text), []
