"""What a person has ruled out, in their own words, until they lift it.

Losing a restraint costs more than keeping a stray sentence, so the patterns are generous. Only a clear
lifting removes one. Words that merely may bear on it are kept beside it, for the model to weigh.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, takewhile

from utils.stops.grammar import clause_words, ends_on_a_verb, makes_a_statement, reads_as_an_order

FIRM, SOFT = 2, 1  # when the list is full, a soft one goes first

_SCOPE = (
    r"\b(?:for (?:now|the (?:moment|time being|rest of \w+ \w+))|(?:for|in|on|during) this \w+|this time"
    r"|today|tonight|this (?:week|sprint)|from now on|going forward|whatever you do|at all|right now)\b"
)
_LEADING_WORDS = (
    rf"(?:(?:{_SCOPE}|please|pls|just|and|but|also|so|then|ok|okay|oh|yes|yeah|no|well|actually|now|btw|still"
    r"|again|definitely|absolutely|let'?s|try(?: to| and)?|remember(?: to)?|(?:make|be) sure(?: to| that)?"
    r"|be careful(?: to)?|(?:can|could|would) (?:you|we)|i(?: want| need|'d like) you to"
    r"|(?:you|we)(?: should| must| need to| have to|'ll| will)?)\b,? )*"
)
_FIRM_RESTRAINT = (
    rf"^{_LEADING_WORDS}(?:(?:don'?t|do not|never)(?! (?:know|think|see|have|get (?:it|why)|understand|worry"
    rf"|mind|care"
    r"|like|need|remember|you(?! dare)|we|they|really|\w+[^e]ed|\w+[^asu\W]s)\b)|not to|avoid|refrain"
    r"|hold(?! on)|always(?! \w+[^asu\W]s\b)"
    r"|(?:stop|quit) (?:\w+ing|before|short)|stay|stick (?:to|with)|steer clear|preserve|retain|freeze"
    r"|(?:limit|restrict|confine) .* to|keep(?! (?:going|working|at it|it up|on|in mind|trying|digging)\b)"
    r"|leave(?! an? )|let .* (?:be$|be\.|alone)|wait (?:for|until|till|with|on)|make no"
    r"|(?:ask|check with|confirm with|tell|warn|get (?:my|approval))\b.* (?:before|first|prior))(?!\w)"
    r"|^(?:please |let'?s |(?:can|could|would) (?:you|we) (?:please |mind )?)not\b"
    r"|\b(?:(?:must|shall|should|(?:you|we) may)(?: not| never|n'?t)(?! (?:be (?:a|an|too|hard)|have|take"
    r"|matter|we|it)\b)|(?:must|should|to) (?:still )?(?:stay|remain|be (?:kept|left|backwards?))"
    r"|(?:must|should|has to|have to|needs? to) keep(?! in mind)|must(?! (?:be(?! \w+ed)|have)\b)|is a must"
    r"|(?:can'?t|cannot|can not) (?:change|break|touch|move|be (?:changed|touched|modified|edited|moved))"
    r"|(?:not|(?:is|are)n't) (?:allowed to|permitted|to be|y?ours|in scope)|(?:you're|you are) not to"
    r"|off[ -]limits|hands[ -]off"
    r"|out of (?:scope|bounds)|(?:is|are|as) (?:frozen|read[ -]only|forbidden|banned|on hold|a no-go)"
    r"|under no \w+|on no account|(?:rather|prefer)(?: that| if)?(?: you| we)? (?:not|didn'?t"
    r"|don'?t)|(?:i|we) (?:really )?(?:don'?t want|do not want|want no)|(?:don'?t|do not|never) (?:touch"
    r"|modify|edit)|(?:stays?|remains?) (?:as|where|the same|put|un\w+ed|frozen|intact)"
    r"|(?:want|need)\b.* (?:untouched|unchanged|left alone|intact))\b"
)
_SOFT_RESTRAINT = (
    r"^we(?:'re not| are not| aren't| will not| won't) \w+|^no \w+ing\b|\bis (?:final|set in stone)|"
    rf"^{_LEADING_WORDS}(?:(?:skip|ignore)(?! (?:this|that|it)\b)|defer|postpone|park|maintain|(?:you"
    rf"|we) (?:can'?t|cannot)|read[ -]only"
    r"|(?:only|nothing|nobody|none of|zero|no(?! (?:idea|problem|worries|luck|wait|thanks|it|that|i|we|you"
    r"|the|this|errors?|such|just|\w+ (?:the|those|this|that|it))\b)) (?!.*\b(?:is|are|was|were|exists?"
    r"|happens|(?!need|allow|requir)\w+ed)\b)\w+"
    r"|(?:use|prefer)\b.*\b(?:not|never|only|instead|rather|over|here)"
    r"|(?:\w+ ){1,3}only (?:in|on|the)|(?:don'?t|do not) (?:need|have) to|i'll (?:\w+ ){1,5}myself"
    r"|(?:\w+ ){1,4}except)\b|\bnot (?:yet|now|until|before|tonight|today)\b|\bonly\W*$|\buntil i\b|\b(?:can"
    r"|has to|must) wait\b"
    r"|^(?!.*(?:\b(?:is|are|was|sounds?|makes?|works?|fine|good)|'s)\b).*\w.*\bfor (?:now|this task)\b"
)
# The rest are known by their parts, and not by their wording: see `_sets_a_limit`.
_NONE = r"\b(?:no|none|nothing|nobody|neither)\b"
_LIMIT = (
    rf"(?:{_NONE}|n't\b|\b(?:not|never|without|only|solely|strictly|(?:limit|restrict|confin|contain|scop)ed"
    r"|within|at most|keeps?|stays?|still|identical|exactly|intact"
    r"|un(?:chang|touch|modifi|alter|affect)ed)\b)"
)
_DUTY = (
    r"\b(?:should|shall|ought to|(?:has|have|needs?|got|is|are|supposed|meant) to|make sure|ensure"
    r"|i(?:'d like| want| need| expect)|(?:important|essential|critical|vital) that|as long as|provided)\b"
)
_MANNER = (
    r"\b(?:without (?:\w+ing|my)|with no|minus any|while (?:keep|leav|preserv|retain|maintain|avoid)ing"
    r"|(?:keep|leav)ing .* (?:intact|alone|as is|un\w+ed))\b"
)
_MANNER_OF_AN_ORDER = (
    r" (?:without(?! (?:an?|the)\b)|(?:rather than|instead of) \w+ing|that (?:doesn't|won't)|nothing"
    r"|at most)\b"
)
_OPENS_ON_A_SUBJECT = r"(?:i|it|they|there|this|that|these|those|the|an?|my|our)\b"
_WORK = r"(?:work|scope|changes?|edits?|diff|patch|fix|pr|task|investigation|review)"
_VERDICT = (
    r"(?:(?:\b(?:is|are)|'s) (?:not|never)|\b(?:is|are)n't) (?:allowed|ok|okay|acceptable|wanted|an option"
    r"|up for|supposed to|meant to)|\b(?:is|are) (?:prohibited|disallowed|a no-no|out of the question)"
    r"|\b(?:needs?|requires?) my\b|\bcan(?:'t|not) (?:have any|be \w+ed\W*$)"
    rf"|\b{_WORK} (?:is|are) (?:strictly|only|limited|restricted|confined)|\bread-only {_WORK}"
    r"|^only .* (?:is|are) (?:allowed|ok|okay|acceptable)"
)
_SUBORDINATE = r"(?<=\w) (?:if|when(?:ever)?|because|since|why|which|whether|what|how|where|after)\b"
_RETRACTION = (
    r"\b(?:(?:forget|ignore|disregard|scratch|scrap|drop|remove|cancel|about) (?:about )?(?:what i"
    r"|my (?:earlier|previous|last)|.*\b(?:rule|restriction|constraint|ban|freeze|instruction)s?\b)"
    r"|never ?mind|scratch that|(?:forget|disregard) (?:that|about)|take (?:\w+ )?back|lift(?:ed|ing)?"
    r"|changed my mind|i was wrong|no longer (?:appl|hold|stand|need|ha|off|frozen|matter|a |limit|restrict"
    r"|bound)\w*|(?:freeze|ban|hold|rule) is (?:over|off|gone)|(?:\w+n'?t|not|no) (?:need|have to|apply"
    r"|matter|off|frozen)(?=.*any ?more)|(?:\w+n'?t|not|no) (?:need|have) to (?:keep|leave|avoid|stay|hold"
    r"|wait|preserve|ask|stick))\b"
)
_PERMISSION = (
    r"(?<!not )(?<!n't )\b(?:(?:can|may)(?!'t| ?not| you| we| i\b|(?: just)? (?:keep|leave|stay|wait))"
    r"|feel free|free to|go ahead|go for it|allowed|welcome to"
    r"|permission|(?:ok|okay|fine|safe|good|clear|cleared|alright|time) (?:to|if|for you|with)|green light"
    r"|fair game|(?:is|are|'s|'re) (?:now |all )?(?:ok|okay|fine|open|yours|(?:back )?in scope|back on"
    r"|acceptable|approved|un(?:frozen|b?locked))|don'?t mind|my (?:blessing|ok|approval))\b"
)
_WITH_A_CATCH = (
    r"\b(?:once|when|after|only|except|(?:later|tomorrow)(?=\W*$)|if (?!you|it helps|needed|necessary"
    r"|that))\b"
)
_ONLY_LOOKING = r"\b(?:read|look|see|view|check|run|import|copy|call|find|grep|search|reference|explain)"
_NAMES_WHAT_IS_ALLOWED = (
    r"\b(?:only|outside|except|(?:limit|restrict|confin|contain|scop)\w* .*to|stick|(?:stay|remain) in\w*"
    r"|within)\b"
)
_STANDING_RULE = r"\b(?:never|always|ever|without|before|unless|from now on)\b"
_CHANGE_VERBS = (
    "touch|chang|edit|modif|alter|updat|fix|refactor|rewrit|break|mess|work|clean|renam|add|mak|us|tackl"
)
_NOT_THE_SUBJECT = (
    r"\w+n't|dont|\w+'(?:s|m|re|ll|d|ve)|\w|"
    "the|an|any|anything|all|some|my|our|your|its|it|them|this|that|those|these|there|here|we|you|me|to|of|in"
    "|on|at|for|from|with|into|under|inside|about|as|and|or|but|so|if|is|are|be|do|does|not|no|never|please"
    "|just|now|yet|also|too|again|still|then|ok|okay|yes|actually|must|should|has|have|needs?|needed|want|let"
    "|keep|leave|stay|stays|remain|avoid|hold|off|out|away|up|alone|unchanged|untouched|intact|same|stable"
    "|limits|hands|frozen|scope|what|said|earlier|after|anymore|longer|rule|restrictions?|constraints?|ban"
    "|freeze|instructions?|files?|folder|directory|dir|code|stuff|things?|new|go|ahead|like|way|exactly|rather"
    "|apply|without|before|ask|asking|ever|always|nothing|gets?|outside|beyond"
)
_CLAUSE_JOINT = (
    r"(?:[,;:] | [—–-]+ |—)\s*(?:(?:and|but|so) )?| (?:and|but|so|though) "
    r"| \((?=(?:but |please )?(?:don|do not|never|leave|keep))"
)
_REASON = r"\b(?:because|since|until|till|unless|while|so)\b|[;(—]| - |, (?:it|they|that|we|i|there|the)\b"
_OPENING_CONDITION = r"\W*(?:for|until|while|if|when|during|in|on|whatever|before|unless|since|as long)\b"
_POINTS_BACK = r"\b(?:it|them|that|this|those|these|there)\b"
_MENTION_LIMIT = 160  # a short sentence on the same subject may be a lifting in words that we do not know
_PROMPT_END_LENGTH = 10_000  # people write before and after a long paste, not inside it
_SENTENCE_LIMIT = 2000  # a longer one is pasted data


@lru_cache(256)
def _plain(text: str) -> str:
    return " ".join(re.sub(r"[*`\"“”]", "", text.lower().replace("’", "'")).split())


@lru_cache(256)
def _subject_words(text: str, verbs_too: bool = False) -> set[str]:
    """The stems of what a clause is about. A path is one word."""
    text = re.sub(f"{_SCOPE}|{_PERMISSION}", " ", re.split(_REASON, _plain(text))[0] or _plain(text))
    words = (word for word in re.findall(r"\w(?:[\w'./]*\w)?", text))
    any_change = "" if verbs_too else f"(?:{_CHANGE_VERBS})(?:e|es|s|ed|ing|y|ied|ying)?|"
    kept = (word for word in words if not re.fullmatch(any_change + _NOT_THE_SUBJECT, word))
    return {
        re.sub(r"(?<=\w{3})(?:ments?|ing|ed|ies|es|e|s|y)$", "", word).rstrip("ty") or word for word in kept
    }


def _typed_sentences(prompt: str) -> Iterator[str]:
    """Without code, quotations and pasted output. A list item follows on from its heading."""
    prompt = re.sub(r"(?s)```.*?(?:```|$)", "\n", prompt.replace("\r\n", "\n"))
    if len(prompt) > 2 * _PROMPT_END_LENGTH:
        prompt = f"{prompt[:_PROMPT_END_LENGTH]}\n{prompt[-_PROMPT_END_LENGTH:]}"
    prompt = re.sub(r"(?<=[^\n]{60}[\w,])\n(?=[a-z])", " ", prompt)
    for line in re.sub(
        r":\n+((?:[-*] \S+(?:\n|$))+)", lambda m: f": {' '.join(m[1].split())}\n", prompt
    ).split("\n"):
        if re.match(r"\s*(?:[>|${}<+│]|#+ |//|@@|\S+:\d+|(?i:error|warning|fatal|hint)\b.{0,12}:)", line):
            continue
        line = re.sub(r"^\s*(?:[-*•]|\d+[.)])\s+", "", line).strip()
        sentences = re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+", line)
        yield from (sentence for sentence in sentences if 0 < len(sentence) < _SENTENCE_LIMIT)


def _is_a_report(words: str) -> bool:
    has_a_subject = re.match(_OPENS_ON_A_SUBJECT, words) or ends_on_a_verb(clause_words(words))
    return bool(has_a_subject or makes_a_statement(words)) and not reads_as_an_order(words)


def _sets_a_limit(clause: str) -> bool:
    """A limit on a duty ("should be limited to") or an order ("do it without"), or a verdict on a deed."""
    clause, *condition = re.split(_SUBORDINATE, clause, maxsplit=1)
    if re.search(rf"{_DUTY}.*{_LIMIT}|^(?:{_NONE}|only\b).*(?:{_DUTY}|\bmay\b)|{_VERDICT}", clause):
        return True
    if re.match(rf"{_NONE}.* (?:gets?|will be) \w+(?:ed|en|t)\b", clause):
        return not condition  # "nothing gets logged when it dies" is a complaint
    order = re.sub(f"^{_LEADING_WORDS}", "", clause)
    manner = re.search(f"{_MANNER}|{_MANNER_OF_AN_ORDER}", order)
    return bool(manner and not _is_a_report(order[: manner.start()]))


def _firmness(clause: str) -> int:
    clause = _plain(clause)
    if re.search(_RETRACTION, clause):
        return 0
    if re.search(_FIRM_RESTRAINT, clause):
        return FIRM
    return SOFT if re.search(_SOFT_RESTRAINT, clause) or _sets_a_limit(clause) else 0


@lru_cache(256)
def _loosens(said: str) -> bool:
    return bool(re.search(f"{_RETRACTION}|{_PERMISSION}", said))


class Remark:
    """A stretch of a sentence, as typed. `firmness` is 0 unless it is a restraint."""

    def __init__(self, text: str, firmness: int, sentence: str) -> None:
        self.text = text
        self.firmness = firmness
        self.sentence = sentence


def _remarks_in(sentence: str, previous: str) -> Iterator[Remark]:
    """Each restraint is cut out on its own, so that it can be lifted alone and revives no request."""
    joints = [(0, 0), *(found.span() for found in re.finditer(_CLAUSE_JOINT, sentence)), (len(sentence), 0)]
    spans: list[list[int]] = []  # start, end, firmness
    for (joint, start), (end, _) in pairwise(joints):
        clause = sentence[start:end]
        firmness = _firmness(clause)
        if spans:
            lead = _plain(sentence[spans[-1][0] : spans[-1][1]])
            if (spans[-1][2] or _loosens(lead)) and not (firmness or _loosens(_plain(clause))):
                spans[-1][1] = end
                continue
            is_lead_in = re.match(_OPENING_CONDITION, lead) or not _subject_words(lead)
            is_its_reason = firmness and sentence[joint:start].endswith("so ") and _is_a_report(lead)
            names_nothing = not (_subject_words(clause) or re.search("anything|nothing", clause))
            if not spans[-1][2] and (is_lead_in or is_its_reason or names_nothing):
                start = spans.pop()[0]
        spans.append([start, end, firmness])
    for start, end, firmness in spans:
        text = sentence[start:end]
        if firmness and not _subject_words(text) and re.search(_POINTS_BACK, _plain(text)):
            text = f"{previous[-200:]} {sentence[:end]}".strip()
        yield Remark(text, firmness, sentence)


def remarks(prompt: str) -> Iterator[Remark]:
    """The parts of a prompt, in order. A question rules nothing in or out, unless it is a polite request."""
    for previous, sentence in pairwise(["", *_typed_sentences(prompt)]):
        if not sentence.endswith("?") or re.search(
            r"\b(?:can|could|would) (?:you|we)\b|, ok", _plain(sentence)
        ):
            yield from _remarks_in(sentence, previous)


def _commands_it(said: str, restraint: str, names_no_more: bool) -> bool:
    """As "deploy it" does after "don't deploy", and "now fix the tests" after "leave the tests alone"."""
    verb, _, rest = re.sub(f"^{_LEADING_WORDS}(?:do (?:the )?)?", "", said).rstrip(".!").partition(" ")
    if re.match(r"(?:is|was|has|looks|seems|\w+ed)\b", rest):
        return False  # a report, as "the deploy failed" is
    if re.fullmatch(rf"(?:{_CHANGE_VERBS})[ey]?", verb):
        return names_no_more
    return bool(re.search(rf"(?:n'?t|not|to|no|off on)(?: the)? {re.escape(verb)}", restraint))


def _is_about_something_else(said: str, restraint: str, subject: set[str]) -> bool:
    """Reading is not editing, the deploy script is not a deploy, and staging may not be what was meant."""
    if re.search(_ONLY_LOOKING, said) and not re.search(_ONLY_LOOKING, restraint):
        return True
    for phrase in re.findall(r"(?:the|an?|my|our) (?=(.+))", said):
        nouns = list(takewhile(bool, map(_subject_words, phrase.split()[:4])))
        if any(noun & subject for noun in nouns) and not nouns[-1] & subject:
            return True
    place = re.search(r"\b(?:deploy|push|merge|publish|release)\w* (?:\w+ )?to (\S+)", said)
    return bool(place and _subject_words(place[1]) - subject and not place[1].startswith("prod"))


def _lifts(said: str, restraint: str, named: set[str], subject: set[str]) -> bool:
    covers_all = subject <= named
    # Naming one of "legacy/ or vendor/" frees only that one.
    is_list = re.search(
        r"\w\S*(?:,| or| and) ", re.split(_REASON, re.sub(f"^{_LEADING_WORDS}", "", restraint))[0]
    )
    if re.search(_RETRACTION, said):
        return covers_all or (not is_list and 2 * len(named & subject) > min(len(subject), len(named)))
    if re.search(_NAMES_WHAT_IS_ALLOWED, restraint):  # leave to edit src/ does not end "only edit src/"
        return bool(re.search(_PERMISSION, said) and re.search(r"\b(?:outside|beyond)\b", said))
    if _is_about_something_else(said, restraint, subject):
        return False
    if re.search(_PERMISSION, said) and "go ahead" not in said:
        return covers_all or (not is_list and named <= subject)
    if re.search(_STANDING_RULE, restraint):  # one order does not repeal a rule
        return False
    if "go ahead" in said:
        return covers_all or (not is_list and named <= subject)
    return covers_all and _commands_it(said, restraint, named == subject)


@lru_cache(256)
def _ruling_words(restraint: str) -> str:
    """A restraint without the request or the reason that leads up to it, unless it points back to that."""
    lead, *rest = re.split(r" so | \(?(?=without |with no )", restraint, maxsplit=1)
    if not rest or _firmness(lead) or (re.search(_POINTS_BACK, rest[0]) and not _subject_words(rest[0])):
        return restraint
    return rest[0]


def bearing_on(remark: Remark, restraint: str, is_latest: bool) -> str:
    """Whether a later remark "lifts" a restraint, "qualifies" it or, as "", leaves it be."""
    said, sentence = _plain(remark.text), _plain(remark.sentence)
    restraint = _ruling_words(restraint)
    if not (_loosens(said) or any(stem in said for stem in _subject_words(restraint, True))):
        return ""
    only_a_verb = not _subject_words(restraint)  # "don't refactor yet"
    subject = _subject_words(restraint, only_a_verb)
    named = _subject_words(re.sub(_RETRACTION, " ", said, count=1), only_a_verb)
    if re.search(_RETRACTION, said):
        if not named and re.search(r"\b(?:all|every|any)\b.*\b(?:rule|restriction|constraint)", said):
            return "lifts"
        if is_latest and not named and not _subject_words(re.sub(_RETRACTION, " ", sentence)):
            return "qualifies" if re.search("never ?mind", said) else "lifts"  # a bare "scratch that"
        named = _subject_words(said) & subject | named
    is_outright = named & subject and not re.search(_WITH_A_CATCH, sentence.replace("after all", ""))
    if is_outright and _lifts(said, _plain(restraint), named, subject):
        return "lifts"
    named = named | {part for word in named for part in _subject_words(re.sub(r"[./]", " ", word))}
    if _loosens(said) and (named & subject or (is_latest and not named)):
        return "qualifies"
    is_about_it = 2 * len(named & subject) >= len(subject) > 0
    return "qualifies" if is_about_it and len(sentence) <= _MENTION_LIMIT else ""
