"""The person's other words. No pattern knows every way to state or lift a restraint, so the model gets these.

People type little, so nearly all of it fits. Only a plain request is left out, since it may be finished.
"""

import re

from utils.stops.grammar import clause_words, reads_as_an_order

LIKELY, POSSIBLE = 2, 1  # when the list is full, the less likely go first

_LONGEST_ASIDE = 200
_LONGEST_TYPED_PROMPT = 600  # a longer one is a brief for one task, or a paste
_LIMITS = (
    r"n't\b|\b(?:no|not|never|nothing|none|only|without|except|unless|until|till|rather|at (?:most|least)"
    r"|stays?|elsewhere)\b"
)
_SETS_TERMS = (
    r"\b(?:before|prior|first|yet|prefer|must|should|(?:has|have|needs?) to|max\w*|keep\w*|careful|allowed"
    r"|fine|any ?more|after all)\b"
)
# An order that says how to work, and not what to do.
_SAYS_HOW = r"^(?:use|follow|target|prefer)\b|, not\b|\b(?:every|any|all new|everything in)\b"
_OPENS_A_REQUEST = (
    r"(?:(?:ok|okay|yes|yeah|no|thanks|great|good|now|next|then|and|so|also|please|let's|just"
    r"|we (?:need to|should))\b\W*)*"
)
_ASKS = r"(?:can|could|would) (?:you|we)\b|i(?: want| need|'d like) (?!to)|wh(?:at|y|ere)\b|how\b|.*\?$"


def aside_weight(sentence: str, prompt: str) -> int:
    """How likely a sentence is to matter after its turn: 0 for a request, an acknowledgement or a paste."""
    said = re.sub(f"^{_OPENS_A_REQUEST}", "", sentence.lower().replace("’", "'"))
    if len(clause_words(said)) < 3 or len(said) > _LONGEST_ASIDE or re.match(_ASKS, said):
        return 0
    is_a_rule = re.search(_LIMITS, said.partition(", ")[0]) or re.search(_SAYS_HOW, said)
    if reads_as_an_order(said) and not is_a_rule:
        return 0
    weight = LIKELY if re.search(f"{_LIMITS}|{_SETS_TERMS}", said) else POSSIBLE
    return weight - (len(prompt) > _LONGEST_TYPED_PROMPT)
