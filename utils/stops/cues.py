"""Patterns, over lower-case prose, for what turns a commitment into something else.

They stay strings: `re` compiles each on first use, so an ordinary ending pays for few of them.
"""

# Verb phrases that need no tool, whoever says them: talking and waiting.
TALK_OR_WAIT = (
    r"(?:know|explain|summari[sz]e|recap|clarify|rephrase|restate|elaborate|answer|say|tell|admit|mention"
    r"|add that (?:this|it|the|i)|stress|emphasi[sz]e|acknowledge|apologi[sz]e|point out|flag|highlight"
    r"|suggest|recommend|propose|offer|present|outline|describe|lay (?:it |this )?out|push back"
    r"|put it (?:this|another|simply)|wait|await|hold|pause|stand|sit|idle|sleep|yield|let|defer|park|hope"
    r"|hear|talk|chat|discuss|end|sign off|face it|call it|report|(?:check|circle|come) back"
    r"|get back to (?:you|it)|check (?:in(?=\W*$| \w+ (?:min|sec))|with you)|ask(?! (?:the|an?|it|them)\b)"
    r"|ask the user|wrap (?:it |this )?up|break (?:it|this|that) down"
    r"|(?:give|walk|update|send|see|bring|get|catch) you|correct (?:myself|what i|something i)"
    r"|be (?:clear|honest|direct|frank|upfront|straight|blunt|precise|specific|concrete)|think(?=\W*$)"
    r"|(?:leave|stop)(?: it| things)? t?here|leave it at that"
    r"|see (?:how|what) [\w ]{1,25} (?:goes|says?|finds?|comes? back)(?<!logs say)"
    r"|stop(?=\W*$| and (?:wait|ask))|pick (?:this|it) (?:back )?up)\b(?!.* in(?:to)? an? \w* ?file\b)"
)
# After "I'll", these promise restraint, a habit, or something that happens to the agent.
NO_DEED = (
    rf"(?:{TALK_OR_WAIT}|(?:be|have(?! a look| to)|need(?! to)|not|never|no|always|note|stay|remain|leave"
    r"|skip|treat|drop (?:it|that)|ignore|avoid|refrain|remember|bear|assume|consider|expect|receive"
    r"|respond|reply|relay|notify|ping|alert|share|show|surface|watch|monitor|stick|respect|honou?r|happily"
    r"|gladly|probably|likely|follow up|keep(?! (?:going|working|digging|looking|reading|moving))"
    r"|stop(?! (?:the|it|both|all|_code_))|do(?: better|(?=\W*$))"
    r"|take (?:that|this|it|the (?:blame|hit|point))|get (?:notified|woken|(?:a|the) noti\w+)"
    r"|pick (?:\w+ )?(?:back )?up|continue (?:to )?(?:wait|monitor|watch|hold|poll)\w*|check in"
    r"|give it (?:a|another|some|more) (?!try|go|shot)\w+|get (?:access|your)|go with (?:what|which)ever)\b)"
)
IDLE_GERUNDS = frozenset(
    """waiting awaiting standing holding monitoring watching polling listening sleeping idling staying
    sitting pausing stopping ending leaving letting keeping ignoring skipping deferring parking yielding
    signing noting flagging mentioning hoping assuming considering regarding including excluding according
    depending following pending remaining outstanding existing missing failing passing blocking being
    having nothing everything something anything interesting amazing surprising promising during morning
    evening warning meaning thing string bring saying speaking acknowledging handing returning serving
    progressing tracking expecting treating reporting summarizing summarising""".split()
)
STATUS_NOT_DEED = (
    r"(?:running|working|building|training|going|looking|moving|coming|getting|continuing"
    r"|proceeding)(?: now)?(?: (?:as|well|fine|good|great|forward|along|close|closer|there|idle|normally"
    r"|smoothly|by|low|out of)\b| to (?:wait|monitor|watch|hold|poll|sleep|stop|leave|be|let)\b)|wrapping up"
    r"|checking (?:back|in\W*$)|(?:running|working|building|training|loading|processing|continuing)"
    r"(?: now)?(?:\W*$| \(| on port| (?:at|on) _code_\W*$)|(?:closing|calling) (?:this|it) "
    r"|\w+ (?:only|by|(?:this|that|it) as)\b"
)
LATER_TIME = (
    r"\b(?:later|tomorrow|tonight|overnight|eventually|afterwards?|periodically|shortly|soon|whenever"
    r"|from (?:now|here) on|(?:going|moving) forward|future|next (?:time|session|turn|week|round|pass|tick"
    r"|check|wake\w*|iteration|run)|follow-up|separately|as (?:needed|they|each|results|it (?:comes|goes))"
    r"|(?:in|every) (?:about |another |a few |~)?[\w.-]* ?(?:(?<=\d)[smh]|secs?|seconds|mins?|minutes?"
    r"|hours?|bit)|at (?:~|about )?\d+:\d\d|(?:on|upon|at) (?:completion|the end(?! of)|receipt|green"
    r"|success|failure|exit|that point|the next|your)|then(?=\W*$)|from there|accordingly|today"
    r"|as (?:i|we|you) \w+|(?:separate|later|another|next|its own) (?:pr|pull request|ticket|release"
    r"|sprint|phase|milestone))\b"
)
ANY_CONDITION = (
    r"\b(?:when|(?<!at )once(?! more| again|\W*$)|after|until|unless|as soon as|the moment|otherwise"
    r"|assuming|^should|in that case|provided|pending|either way|whichever|whatever"
    r"|(?<!check )(?<!see )(?<!test )(?<!verify )(?<!checking )if)\b"
)
ON_COMPLETION = (
    r"\b(?:when|once|after|as soon as|until|(?<!check )(?<!see )if)\b(?! more| again)[^,;—]{0,60}?"
    r"\b(?:you|you're|finish(?:es|ed)?|completes?|done|lands?|arrives?|ready|back)\b"
)
# A "when" after one of these says nothing about when the deed is done.
END_OF_THE_DEED = (
    r"(?:,| and) then | so | to (?:see|check|confirm|verify|find out|make sure) "
    r"| (?:what|why|whether|how|because|since|for when) "
    r"|(?<= )(?:an?|the) [\w -]{1,30} (?:that|which) (?!when|once|point)|(?<=\bnow)\b(?! on)"
)
WORK_UNDER_WAY = (
    r"\b(?:waiting (?:for|on)|awaiting|in the background|still (?:running|going|working|building)"
    r"|under ?way|in (?:progress|flight)|(?<!server )(?<!app )(?:is|are|'s|'re) (?:now |currently |all "
    r"|both |\w+ and )?(?:running|building|training|going(?! to)|working on|queued|deploying|downloading)"
    r"|kicked off|launched|dispatched|spawned|armed|(?:agent|reviewer|teammate|worker|implementer|job"
    r"|run)s? (?:is|are) (?:\w+ing|on|out)|eta|notified|(?:i've|i have|i) (?:re)?(?:started|asked|sent"
    r"|queued|scheduled))\b"
)
ITS_RESULTS = (
    r"\b(?:their|what (?:it|they)|its (?:\w+ )?(?:work|output|fixes|reports?|answers?|reply)"
    r"|(?:its|their|the) (?:\w+ )?(?:results?|findings|verdicts?|progress))\b"
)
ASKS_THE_PERSON = (
    r"\b(?:let me know|(?:tell|send|give|show|ping|point) me(?! a (?:moment|sec))"
    r"|say (?:the word|so|go|_code_)|just say|please|(?:if|once|when|after|unless|until) you|up to you"
    r"|i need (?:you|your|from)|your (?:call|go|ok|okay|approval|decision|answer|confirmation|permission"
    r"|sign-off|goals?)|(?:can|could|would|do) you|want me to|(?:should|shall) i"
    r"|(?<!let me )(?<!'ll )paste)\b"
)
AT_ONCE = r"\b(?:now(?! on)|meanwhile|meantime|use the time|while|(?:start|begin) (?:by|with))\b"
