"""The evidence for and against a lesson, as weighted phrases.

A sentence needs a *stance*: it orders, forbids, prefers, reproaches or states a fact. The stance's
weight is added to the strongest nearby cue of each other group. So "don't X" is not enough alone, but is
with a way of working as its X, or with "in this repo". Do not add phrases for what they miss: /reflect
reads the prompts themselves.

Phrases are separated by `;`. In one, `a|b` is either word, `@name` a class from vocabulary.py, `a?` an
optional word, `*` up to three words, `!a` no such word next, and `^` and `$` a clause's ends.
`@verb`, `@ing`, `@past`, `@plural`, `@path`, `@code` and `@word` go by a word's shape, and `@habit` is
a `@verb` that is no `@task`.
"""

# (kind, weight, phrases)
LESSON_STANCES = (
    # Asked to be kept.
    ("rule", 48, """from now on|onwards; from here on; going|moving forward !with|on|to; henceforth
        in the? future $; ^ in the? future always|never|please|dont|you|use|when|if|just|make|do|ask|run
        for the? future reference|sessions|work|prs|commits|changes; for the future; for next time
        ^ remember !when|what|how|where|why|me|the; ^ remember the|when * * always|never|is|are|lives|you
        you remember this|that for|in|going|from; to remember that|this; and remember; ^ never forget
        make a|it|this|that a? habit|rule|convention|policy|practice; as a general? rule; rule of thumb
        ^ note to self; ^ new|general|hard|golden|house|ground rule|rules; standing rule|instruction|order
        add|put|save|write|note|record|store|commit|keep * * to|in|into your memory|notes|instructions|rules
        ^ save|commit|write this|that|it? to memory; ^ dont|never ever; dont * * ever again; ^ never * * again
        dont do that|this again; dont make that|this|the same? mistake"""),
    ("rule", 36, """add|put|save|write|note|record|document|mention|capture * * to|in|into * @notes
        add|put|write|note|record * in|into|to the|our project notes|rules|instructions|memory
        update|edit|amend * @notes to|so|with|that|saying !reflect|include|match|document|date|the|what|all
        @notes * that|say|says|saying we|you|to|always|never|not|tests
        add a? rule that|to|about|for always|never|not|you|we; ^ next time !the|it|i|we|a|this
        next time you|please|just|dont|use|ask|run|make|do; make a? note that|of; take note
        in future sessions|conversations|prs|commits; so you dont|never|wont forget|repeat|do
        so you remember"""),
    # Orders with no end.
    ("rule", 38, """^ always|never just|also|first? @verb; ^ always|never be|have|get|look|work
        you @ought|can|will always|never; you need|have to always; you always need|have|must|should
        can|could|would you please? always|never; sure|remember|try|forget to always|never
        sure that? you|we always|never; want you to always|never; lets always|never
        is|are not to be @word; lets agree; do|does that|this in the future; check|confirm with me first
        you are not|never allowed|supposed|permitted; off limits|limit; off-limits
        ask|tell|consult me first? before; check|confirm with me first? before; ^ ask first? before
        without asking|consulting; without my * permission|approval|consent|ok|confirmation|go-ahead|say
        without explicit permission|approval|confirmation; unless|until i explicitly|specifically
        unless i ask|say|tell|request; unless asked|told|requested|instructed|explicitly
        under no circumstances; goes|applies for|to all|every|everything|anything|any
        is my job|call|responsibility; only when|if|after i ask|say|tell|approve; ^ do $ @code; ^ dont $ @code
        never to @verb; is never the|a|an answer|fix|solution|option|ok|acceptable
        only * * when|if i ask|say|tell; is how i|we want|like|do|work"""),
    ("rule", 30, """we @ought always|never; we need|want|have to always|never; we never|always want|need
        i never|always want; ^ stop|quit @ing !the|it|this|that|now|here; you please? stop @ing
        you need to stop; ^ prefer @word !version|side|changes; ^ default to @ing|@tool
        is|are forbidden|banned|prohibited|mandatory|non-negotiable; ^ when i say|ask
        ^ no more @plural|@manner|@ing !than; ^ whenever you; ^ every|each|any time you
        ^ before you? @ing|@verb any|anything; you are not to @verb
        before you? start? @ing|@verb * on bigger|big|large; is|are|was the|our @rule in|here|we|for|$
        is the pattern|way we; is where we keep|put|store"""),
    ("rule", 22, """@ought|will always|never be|use|have|go|run|live|stay|contain|include|touch|import|call
        ^ dont use|introduce|suggest|rely|trust|invent|edit|put|leave|write|add|include|mention|create|run
        ^ avoid @word; to avoid using; lets avoid; lets not use; you @oughtnt; ^ only use; ^ use only
        you @ought not|only; can|could you please? not @verb; ^ for any|anything|all|every|everything @word
        you cant just|run|use; ^ stick to|with; stay|steer away|clear from|of; no point in? @ing
        ^ @verb after|before each|every; can we stop; is not ok|okay|allowed to; you dont need my
        make sure to|you * * * before|after|when|whenever; ^ stop|quit @ing; ^ refrain from
        we @oughtnt be|use|ever|have|rely|add|put|log; ^ when you @verb; ^ when @ing
        ^ after|before each|every @word; ^ if|when you? are? unsure|uncertain; ^ when in doubt
        ^ if you are not sure; ^ dont make up
        ^ dont say|claim|tell|declare|report|mark|ask|assume|guess|make|modify|commit|push
        you @ought be? use|using; ^ for @word @word? @word? use|prefer; you cant run|use|access
        isnt|arent|not allowed|permitted in|here; we cant add|use|introduce|change|break|rely|depend
        doesnt|dont belong; @oughtnt ever; @oughtnt be @past manually|directly|by
        ^ if a|something * fails|breaks; you need|have to * * before|after
        you need|have to * * * before|after; ^ feel free to; show|tell|ask|give me * * before you
        you dont need|have to ask|wait|tell|explain|check"""),
    ("rule", 18, """^ dont @verb; ^ dont just|only|always|also @verb; ^ dont forget|be|have|get
        ^ dont bother @ing; ^ use this|that|it everywhere; ^ use|using @tool
        you @ought|can|could use|run @tool; you @ought be? @verb|@ing; you need|have to use|run; we @oughtnt
        @ought always|never; ^ try not to; you please? not @verb; we not use; lets not @verb
        you dont need|have to; ^ only @verb; ^ be more? concise|brief|terse|direct|careful|consistent|honest
        can|could you please? keep your|the|all @plural; ^ @habit * * before @ing
        ^ follow the|our|existing; ^ keep @plural|@craft|your|all|things|everything !for; ^ no @manner
        ^ less|fewer @manner|@plural
        ^ respond|reply|answer|speak|talk|write * * in english|japanese|chinese|korean|spanish|german|french
        @plural @ought|@oughtnt|belong; @plural need|have to be|go|live|use
        @plural go|live in|under|into|next|at|through; goes in|under @path; @plural always|never @verb
        ^ all|every|any|new * @ought|@oughtnt|need|needs"""),
    ("rule", 12, """^ use @word !value|same|one; we @ought be? use|using|follow|keep|prefer|only|stick|avoid
        lets use|keep|stick; can|could you|we please? use; ^ make sure; ^ ensure; ^ keep @word
        ^ no @plural|@craft; ^ follow; @ought|@oughtnt !i|we|it|this|that|the; we need|have to use|run
        ^ no @word @plural|@craft; ^ write|put|name|prefix @plural
        ^ run @tool|@code|@craft * before|after|first; ^ run the|all * before|after; ^ treat @word
        ^ when something|anything|things; ^ instead of @ing @word @word; ^ rather than @ing
        ^ before|after you? @verb|@ing; ^ no need to|for; is no need to|for; ^ check|look|search for existing
        you need|have to @lead? @habit|verify|test; we @habit @craft|@manner
        ^ @habit @plural|@manner|smaller|small|short; ^ @plural @habit; ^ @craft|@manner are @word
        one @craft per; make smaller|small|atomic|separate @plural; write the? failing? test|tests first
        ^ too @manner|many"""),
    # Taste.
    ("preference", 30, """i|we @often|really|much|do? prefer !the|@this|option|a|b|your|to
        i|we @often prefer|like|want; my|our personal? preference|style|convention|rule|policy
        i|we would? rather you|we; id rather you|we; would prefer if|that? you; i hate|dislike when|how you
        i dont like when|how|that|it you; i dont want you to? @verb|@ing; i like|want my @plural|@craft"""),
    ("preference", 21, """i|we would? really|much? prefer|rather; id prefer|rather
        i|we really? hate|dislike|despise; not a big|huge? fan
        i|we really? dont like|love !the|this|that|it|how|these|those|what|any; i @often find
        i|we really? dont want any|@plural|@manner|@ing|@tool; i want short|shorter|brief|concise|small @word
        i like to|having|keeping|using|when|@plural; i|we dont care about|for; i|we try|tend to @verb
        i|we want every|all|each|any; i|we want @word? @plural to be
        i would? like|want you to * * before|whenever; i want to be the one
        i like it|things|them @word $; i just? want * * * when|whenever i; is my take|preference|taste
        i|we dont want to use|have|see|maintain|support|rely|keep|add|introduce"""),
    ("preference", 13, """i|we really? dont like|want|need; can we not; i find
        i|we would? like|want @plural|@manner|all|every|everything; i|we would? like|want you|us to
        i want @word @plural to; is cleaner|safer|clearer to; i am not a|an
        i am fine|ok|okay with; i care about; i expect; i want to keep|avoid; i would take|pick|choose
        i dont think we should|need|want; is fine|ok|okay to; is|are useless|pointless|noise|overkill"""),
    # The agent got it wrong, and will again.
    ("correction", 34, """you keep|kept on? @ing; ^ you always|never @verb
        you constantly|repeatedly|often @verb; you are @ing * again; you tend to
        i have? already|just? told you; i have? told|asked you * before|already|times|twice
        how many times do|have|must; second|third|fourth|fifth|2nd|3rd|last time * i|you
        i keep telling|reminding|having|asking; i had|have to tell|remind you; you have a habit|tendency
        why do you keep|always; i never asked|told you; who told|asked you"""),
    ("correction", 23, """you should|shouldnt have @past|run|done|been|told|made|written
        you were|are supposed to; i didnt ask|tell you|for; did i ask|tell|say
        i have? already said|mentioned|explained; as|like i said|mentioned; i said no|not|dont|never|to
        ^ again $; why are you still? using|running|adding; why did|would you commit|push
        why did|would you use @tool; that is not how we|i|this|you; did you just; ^ you just @past
        you have done|made this|that * twice|again|before; is an anti pattern; @ing * * * isnt|not ok|okay
        not how we do; you forgot * * again; you did it again; ^ that|this is wrong|incorrect $
        is bad|poor practice; is an anti-pattern|antipattern; not acceptable; is unacceptable
        you must not; is there a reason you; you are @ing * * * every|each time"""),
    ("correction", 13, """why did|are|would|do you; why are there; you ran; why didnt|arent|dont you
        you forgot|didnt|missed|ignored|broke|skipped; i said; ^ wrong $; you are wrong|using
        that is not right|correct|true; you used|added|committed|pushed"""),
    # How things are here.
    ("fact", 32, """we @often use|run|do|keep|put|write|name|work|follow|store|@craft
        we dont|never use|do|allow|commit|push|mock !it|this|that|them|these|those|the
        we use|follow !it|this|that|them|the|these|those|a|an; we are a|an * shop|team|house
        our * @rule is|are|here|$; we squash|rebase; the @rule here? is; by convention
        this|our|the @repo @often? uses|follows|requires|prefers; this|our @repo doesnt use
        we no longer use|support; we have a @rule; is a hard|strict|firm|general @rule; for * use @tool
        we switched|moved|migrated * from|to|off|away; we stopped using; i|we use|run|am|are on? @tool
        we are using @tool; i dont use; i @often just? use|run|work|do|commit|review|merge|read
        for historical|legacy|compliance|legal reasons; we are trying to get|move rid|away|off
        am the only user|one; our min|minimum * * is; we need|have to support @tool
        we standardized|standardised"""),
    ("fact", 21, """^ fyi; we never|always @verb; belongs in|to|under|on; for your information|reference
        for the record; is|are a|an|in a? separate|different|sibling|private @repo; just so you know
        keep|bear in mind; ^ reminder; we are using|on; we use !it|this|that|them|the|these|those
        i use !it|this|that; i am using|on; we dont @habit|write|run|deploy|put; we do @word based; on purpose
        by design; is|are|was intentional|deliberate; we deliberately|intentionally|purposely
        we target|support; is important that|to; we got rid of; source of truth
        we decided|agreed|dropped|deprecated; for a reason; we call them|it|these; its|is @tool here
        nobody|noone is? using|uses; you have the? @tool; i @verb * * myself
        my editor|shell|terminal|os|ide|machine|laptop is; @tool skips|doesnt|wont * * here|in
        lives|live in|at|under; sibling repo|directory|folder|project
        is|are auto? generated|autogenerated|auto-generated|managed|vendored|deprecated|gitignored|read-only
        no|any real|existing|external? users|customers yet
        not|isnt|havent|hasnt been? released|shipped|launched|live yet|$; not|isnt in production
        this is a|an * @repo !right; use @tool for @plural|@ing|all|any|everything
        is|are handled|deployed|done|triggered by|via|through|automatically; we only support|ship|target
        we dont need|want|have * * backward|backwards|compatibility|compat|legacy|old; no users|customers
        we keep @plural in|under; i dont have @tool; isnt|not installed on|here; breaking changes are
        is spelled|spelt; new @craft|@plural goes|go; you can just|also? use|run @code|@tool
        the @craft @word? is @code
        our|my @word @word? is|are|uses|runs|lives on|in|at|called|@tool|@path|@code; our @word is @word not
        i handle; worth noting|knowing|remembering; should have mentioned|said|told; the way this|it works is
        we have @word set up; we already have a|an|one; we have a|an * for a|this|exactly
        only works|runs|builds with|on|under; gets|get overwritten|regenerated|generated
        is|are frozen|pinned|shared; is|are deployed|hosted on; is|are stored as|in; is|are @word here not
        everything|all goes|go through; ^ only @word can; this is a|an library|monorepo|prototype|fork
        we are pre|pre-1.0|pre-launch|pre-release; is a|an @tool @repo; there is no local|staging|test @word
        is what the rest|others; ^ prod|production is"""),
    ("fact", 12, """we use; our @word @word? @often? is|are|use|uses|runs|start|starts|has|have; we have a|an
        we dont have|need; we keep|store|deploy|run; is|are located|stored|kept|hosted; is called
        is|are in|at|under @path; we already have; ^ btw; ^ by the way; ^ heads up; ^ note we|that|$
        is|are always|never a|an|in|stored
        runs|listens on @word not; you have access; you can just|also|always? use|run|find
        there is a|an * script|skill|command"""),
)  # fmt: skip

# (group, weight, phrases). Each counts within a few words of the stance.
LESSON_SUPPORT = (
    ("scope", 17, """in|for|across|throughout|on this|our|my|the|any|every|all whole|entire? @repo
        project-wide|repo-wide; whenever you|we; every|each|any time you|we; in general; as usual
        at all times; no exceptions; $ ever $; goes|applies for|to all|every|everything; around here
        any|all|every future; of our|my @plural; after every|each; in|for the rest of; for all @plural
        all|every|any @word @word? @ought|need|needs; before you? commit|committing|commiting|push|pushing
        before you? declare|declaring|claim|claiming|say|saying|tell|telling
        after every|each|any change|changes|edit|commit|task|step|fix; for|in|on any|anything|every|everything
        on this box|machine|laptop; the rest of the @repo|code|site|app"""),
    ("scope", 11, """everywhere|anywhere|ever|generally|consistently|globally|whenever|unless; by default
        when|where|wherever possible; when you|@ing; on any|all of; as a @rule
        our|existing|project|repo|codebase @rule; per commit|pr|file|change|feature; we always|never; by hand
        like the rest|others; like the other @plural; everywhere else; every|each time
        on your own; yourself; again $; any more $; anymore $; we do|have elsewhere"""),
    ("scope", 8, """so i can|dont; before @ing; until you; existing @plural; for every|each; new ones
        in @plural $"""),
    ("scope", 6, """always|never|anything|our|directly|only|usually|normally; @any @word; here $; at most
        at all"""),
    ("topic", 14, """@manner; commit message|messages; pr description|descriptions|title|titles
        branch name|names; force push|pushing; to|on|into main|master; type hints|safety|checker
        early return|returns; em dash; git add|reset|checkout|stash; dev server; em dashes; as any
        any type|types; use any $; hard code|coded|coding; markdown|md|summary * files
        full|whole|entire test? suite; test plan; build output; new @plural; print statements
        bare except|exception; sub agents; plan mode; root cause|causes; package manager"""),
    ("topic", 12, "@tool"),
    ("topic", 8, "@craft"),
    ("topic", 4, "@code|@path"),
    ("contrast", 8, """instead; rather than; $ not|never @word|@path; and not|never; $ use @word; $ just use
        over @word; @tool not @tool; @code not @code|@tool; $ we use|have; $ i want|can|do"""),
    ("moment", -22, """for now; for the moment; this time; this once; for today; right now; at the moment
        not yet; dont|no * * * yet; for this one|task|pr|run|test|case|session|change|step
        in this case|instance; temporarily
        just|only investigate|explain|answer|plan|report|research|analyze|review|discuss|think|look
        dont change|edit|modify|implement|write|do|make|fix|touch anything|any $|changes|code|files|edits
        dont change|edit|modify|write|touch files|code $; dont make any code|file changes
        ^ no edits|changes $; while you do|fix this|that|it; ^ keep going; i meant; you missed one"""),
    ("moment", -8, """one line|off; today|tonight|tomorrow|yesterday|now|currently|still
        this pr|branch|task|file|function|test|one; for this $; i will * * first; give me
        $ just|only move|fix|get|show; $ fix|remove it $; ^ ok|okay|fine|yes $? use"""),
)  # fmt: skip

# Earlier in the stance's own clause, these take the force out of it: a question, a guess, hearsay.
LESSON_FRAMES = (
    ("frame", -24, """^ @asks we|@this|there|the|they|i; ^ do|did|dont you|we; ^ @asks it be
        ^ what|which|where|how|when|why|who do|does|did|is|are|should|would|can|if|was|dont|about
        ^ can|could|may i; ^ should|shall|do i; if|whether we|i|it|they|the
        says|saying|suggests|suggested|claims|recommends; tell|tells the model|llm|agent|user
        ^ check|see|verify|test|confirm|explain|find if|whether|that|why|where|how
        how|where|what|why|which we|i"""),
    ("frame", -14, """so that? it|they|the|we|users; make it|them|the; when|once|after the|a|it|i; is that
        ^ it|this|that|they always|never|will; ^ can|could we; can|could we use; that|which we|i
        the @word we|i; that|which makes|ensures|checks|verifies"""),
    ("frame", -24, "colleague|reviewer|coworker|copilot|bugbot|codex left|wrote|said|thinks|flagged"),
)  # fmt: skip

# Other languages get their plainest markers only: (group, weight, plain phrases).
FOREIGN_LESSON_CUES = (
    ("rule", 36, """以后都; 以后请; 以后不要; 以后别; 以后要; 以后提交; 以后所有; 以后每; 以后用; 以後都
        以後請; 以後不要; 今后; 从现在; 從現在; 记住; 記住; 永远不; 一律; 不要再; 别再; 每次都要; 下次
        始终使用; 总是使用; 今後は; 今後、; 今後も; これからは; 次回から; 次から; 以降は; 以後は; 覚えておいて
        覚えて。; 二度と; ルールとして; ルールに追加; このプロジェクトでは; このリポジトリでは; 勝手に
        앞으로는; 앞으로도; 앞으로 커밋; 기억해; 다음부터; 이 프로젝트에서는; ab jetzt; ab sofort; von nun an
        in zukunft; merk dir; merke dir; wir benutzen; wir verwenden; wir nutzen; bitte immer; bitte nie
        de ahora en adelante; a partir de ahora; recuerda que; siempre usa; siempre responde; responde siempre
        usa siempre; nunca uses; nunca hagas; no vuelvas a; aquí usamos; a partir de agora; de agora em diante
        daqui pra frente; lembre-se; sempre use; use sempre; nunca use; nunca faça; sempre que você; désormais
        dorénavant; à partir de maintenant; à l'avenir; souviens-toi; utilise toujours; n'utilise jamais
        on utilise toujours; d'ora in poi; ricordati; usa sempre; non usare mai; запомни; впредь; в дальнейшем
        всегда используй; никогда не; мы используем"""),
    ("rule", 20, """以后; 以後; 不要用; 不要使用; 禁止; 必须; 必須; 统一; 統一; 我们用; 我们使用; 每次; 必ず
        常に; 毎回; 絶対; 使わないで; しないで; 不要です; ようにして; 항상; 절대로; 반드시; 앞으로; 하지 마
        하지마; 쓰지 마; immer; niemals; siempre; nunca; usamos; prefiero; no uses; sempre; prefiro; não use
        toujours; jamais; je préfère; всегда; не используй"""),
    ("topic", 12, """提交; 注释; 註解; 中文; 英文; 分支; 测试; 规范; コミット; コメント; 日本語; 英語
        ブランチ; テスト; 커밋; 주석; 한국어; 한글; 테스트; коммит; коммент; commit; push; claude.md
        agents.md; pnpm; npm; kommentar; comentario; comentário; commentaire"""),
)  # fmt: skip
