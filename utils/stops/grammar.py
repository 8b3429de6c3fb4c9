"""Just enough English to tell a fragment ("Fixing the test") from a statement ("Fixing it took an hour")."""

import re
from itertools import pairwise

from utils.stops.markdown import CODE_WORD

# What an agent does with its tools. Most forms take any verb; this list settles the ambiguous ones.
ACTION_VERBS = frozenset(
    """add address adjust align amend analyse analyze append apply archive assemble assert attach audit back
    batch begin benchmark bisect bring build bump bundle capture carry change check cherry-pick clean clear
    clone close collect combine comment commit compare compile complete compute configure confirm connect
    consolidate continue convert copy correct count cover create cross-check cut debug declare dedupe define
    delegate delete deploy design diagnose diff dig disable dispatch dive do document double-check download
    draft drop dump edit emit enable ensure examine exclude execute exercise expand explore export expose
    extend extract fall fetch figure file fill filter finalise finalize find finish fire fix flip fold force
    format freeze gather generate get give go grab grep guard hand handle harden help hook implement import
    include initialize inject inline insert inspect install instrument integrate investigate isolate keep kick
    kill land launch link lint list load locate log look make map mark measure merge migrate mirror mock
    modify move narrow normalize open parse pass patch peek persist pick pin plug plumb point polish populate
    port post prepare print probe proceed profile promote prove prune publish pull push put query read rebase
    record redo reduce refactor refine register relax remove rename render reorder repair repeat replace reply
    reproduce reset resolve restart restore restructure resume retry revert review revise rework run sample
    sanity-check save scaffold scan search see seed send set ship simplify smoke-test sort spawn spin split
    spot-check squash stage start stash strip stub submit swap sweep switch sync tackle tag take teach tear
    test thread tidy tighten trace track trigger trim try tune turn tweak type-check typecheck undo unify
    update upgrade upload use validate verify view widen wire work wrap write""".split()
)
_ALSO_NOUNS = frozenset(
    """audit build commit copy debug deploy diff export filter help hook import install lint list load log
    merge publish push query restore retry save scan search sort sync undo upload""".split()
)
OBJECT_STARTERS = frozenset(
    f"""the a an this that these those it them its their my our both all each every some any another one two
    three four five everything {CODE_WORD}""".split()
)
LINKING_WORDS = frozenset(
    """and or to of in on at by for from with without into onto up out over through across against about
    around under via as back down off than plus per between next now first too again instead""".split()
)
_BEFORE_A_NOUN_PHRASE = LINKING_WORDS | OBJECT_STARTERS | {"other", "last", "remaining", "using", "doing"}
_FINITE_VERBS = frozenset(
    """is are was were has have had does did will would should could can cannot may might must won't isn't
    aren't wasn't weren't doesn't don't didn't hasn't haven't can't wouldn't shouldn't couldn't it's that's
    there's you're we're they're everything's cut led took gave made went came got broke became brought kept
    found works fails passes succeeds takes gives makes means needs requires seems looks remains stays gets
    goes comes shows helps happens exists continues becomes says costs causes keeps depends applies
    touches involves avoids prevents allows lets saves adds removes reduces improves affects solves resolves
    produces creates introduces hides leaves brings puts turns throws raises crashes hangs wins beats feels
    dominates accounts sounds belongs matters carries forces ensures enables disables eliminates pulls sends
    opens provides explains notifies retains contains offers yields deletes""".split()
)
_PLURAL_VERBS = frozenset(
    """share pass fail work match agree show look appear behave render load run return stay line use get go
    compile succeed come have need include remain respond display exist""".split()
)
_PLURAL_NOUNS = frozenset(
    """tests docs files changes types imports callers routes handlers fixes edits cases sites specs models
    components styles scripts helpers fixtures migrations settings errors warnings ones parts bits""".split()
)
_RESULT_WORDS = frozenset(
    """done complete completed finished passed failed succeeded worked helped started fine good great well
    green clean ok okay correctly properly successfully normally smoothly nicely unchanged""".split()
)
_CLAUSE_OPENERS = frozenset(
    """which who whose so because since whether if what how why where when while before after until though
    although but i we you once there""".split()
)


def clause_words(clause: str) -> list[str]:
    return re.findall(r"\w(?:[\w'/.+-]*\w)?", clause)


def is_action_verb(word: str) -> bool:
    """With any prefix, as in "rerun" and "force-push"."""
    word = word if word in ACTION_VERBS else word.rpartition("-")[2]
    return word in ACTION_VERBS or (word.startswith("re") and word[2:] in ACTION_VERBS)


def verb_stems(gerund: str) -> tuple[str, ...]:
    """What "running", "writing" or "fixing" may come from."""
    stem = gerund.removesuffix("ing")
    return stem, stem + "e", stem[:-1]


def _is_an_adverb(word: str) -> bool:
    return word.endswith("ly") and not is_action_verb(word) and word not in ("only", "early", "nightly")


def opens_a_statement(word: str) -> bool:
    return word in _CLAUSE_OPENERS | _FINITE_VERBS or word.endswith("ever")


def _main_clause(words: list[str]) -> list[str]:
    for position, word in enumerate(words[1:], 1):
        relative = word == "that" and position > 1 and words[position - 1] not in LINKING_WORDS
        if relative or word in _CLAUSE_OPENERS:
            return words[:position]
    return words


def makes_a_statement(clause: str) -> bool:
    """Whether a phrase goes on to a verb of its own, which makes it the subject of a report."""
    words = _main_clause(clause_words(re.sub(r"\([^()]*\)", "", clause)))
    for before, word, after in zip(words, words[1:], [*words[2:], ""], strict=False):
        if before in ("the", "a", "an", "my", "its", "their", "to", "for", "with", "of"):
            continue  # a noun, an adjective or an infinitive
        plural = before.endswith("s") and not before.endswith(("ss", "is", "us"))
        inflected = bool(re.fullmatch(r"(?:re-|auto-)?[a-z]*(?:ed|[a-rt-z]s)", word))
        if before in ("it", "them") and inflected and word not in LINKING_WORDS | OBJECT_STARTERS:
            return word.endswith("s") or bool(after)
        if inflected and after and _is_an_adverb(before) and word not in LINKING_WORDS | OBJECT_STARTERS:
            return True  # "... silently loses data"
        if word in _FINITE_VERBS or (
            word in _PLURAL_VERBS and (plural or after == "one" or before == "both")
        ):
            return True
        if word in _RESULT_WORDS and before not in ("it", "them") and (not after or after in LINKING_WORDS):
            return True
        takes_object = after in OBJECT_STARTERS - {"that", "one"} or after in ("no", "nothing", "only", "you")
        takes_object |= word.endswith("ed") and after in ("up", "out", "off", "down", "in")
        if (
            inflected
            and word not in LINKING_WORDS | OBJECT_STARTERS
            and (takes_object or after.isdigit() or after in _RESULT_WORDS or after.endswith("ly"))
            and not (before.endswith("ing") and after not in ("the", "a", "it", "no", "nothing"))
        ):
            return True
    return len(words) > 2 and words[-1].endswith("ed") and not (OBJECT_STARTERS | LINKING_WORDS) & set(words)


def reads_as_an_order(clause: str) -> bool:
    """As "update the docs" does. A verb that is not in the list shows itself by taking an object."""
    first, following, *_ = [*clause_words(clause), "", ""]
    if is_action_verb(first):
        if first in _ALSO_NOUNS and ends_on_a_verb([first, following]):
            return False  # "search matches on tags"
        may_be_a_noun = following not in OBJECT_STARTERS and first not in ("verify", "confirm", "make")
        return not (may_be_a_noun and makes_a_statement(" ".join(clause_words(clause)[:4])))
    is_other_word = first in LINKING_WORDS | OBJECT_STARTERS | _CLAUSE_OPENERS or first.endswith(
        ("s", "ed", "ing")
    )
    return (
        first.isalpha()
        and not is_other_word
        and following in OBJECT_STARTERS
        and not makes_a_statement(clause)
    )


def ends_on_a_verb(words: list[str]) -> bool:
    """As "the modal scrolls" may, and "the CLI tests" and "the imports" do not."""
    has_a_subject = len(words) > 1 and words[-2] not in ("the", "a", "my", "remaining", "other", "two")
    return (
        has_a_subject and bool(re.fullmatch(r"[a-z]+[^isu]s", words[-1])) and words[-1] not in _PLURAL_NOUNS
    )


def is_noun_phrase(clause: str) -> bool:
    """Stricter than `not makes_a_statement`: a word that could be a verb is taken as one."""
    words = _main_clause(clause_words(re.sub(r"\([^()]*\)", "", clause)))
    for before, word in pairwise(words):
        if word in OBJECT_STARTERS - {CODE_WORD, "that", "one"} and before not in _BEFORE_A_NOUN_PHRASE:
            return False  # "the two share a validator"
    for before, word in pairwise(words):
        if word in LINKING_WORDS:
            break
        could_be_verb = re.fullmatch(r"[a-z]+(?:[^isu]s|ed)", word) and word not in _PLURAL_NOUNS
        if before.endswith("s") and word.isalpha() and word != words[-1] and before in words[2:]:
            return False  # "the two lists scroll independently"
        if could_be_verb and (before not in OBJECT_STARTERS or before == CODE_WORD) and word != words[-1]:
            return False
    return not makes_a_statement(clause)
