"""How common a word is before the store has any say: three memories cannot tell "file" from "pnpm"."""

# Never searched for.
FUNCTION_WORDS = frozenset(
    """
    a about above actually after again against all almost along already also although always am among an and
    another any anymore anyone anything anyway are aren't around as at away back be because been before
    behind being below between both but by can can't cannot cant could couldn't did didn't didnt do does
    doesn't doesnt doing don't done dont down during each eg either else enough etc even ever every everyone
    everything few for from further get gets getting go goes going gonna got had hadn't has hasn't have
    haven't having he hello her here hey hi him his hmm how however i i'd i'll i'm i've ie if im in inside
    instead into is isn't it it'll its itself just let lets like many may maybe me might mine more most much
    must my myself neither never no nobody none nope nor not nothing now of off often oh ok okay on once one
    ones only onto or other others otherwise our ours out over own per perhaps please pls quite rather really
    same shall she should shouldn't since so some somehow someone something sometimes somewhere soon still
    such sure than thank thanks that the their them then there these they they'd they'll they're they've
    this those though through thus till to too toward towards under unless until up upon us use used uses
    using usually very via vs want wanted wants was wasn't we we'd we'll we're we've well were weren't what
    whatever when whenever where whether which while who whom whose why will with within without won't would
    wouldn't yeah yep yes yet you you'd you'll you're you've your yours yourself
    al com con de di el en es et la le non se un
    """.split()
)

# Said in every other request, whatever it is about.
GENERIC_WORDS = frozenset(
    """
    add ahead app ask avoid bad bit bug call case change check class code come continue correct create
    current data default different edit end error example exist fail file find fine first fix folder follow
    function give good great help idea implement include issue keep know last line list little look lot make
    made mean method move name need new next nice note number old open output part place point prefer problem
    proceed project put read remember remove repo result return right run say said see seem set show simple
    start stop stuff take tell thing think time today try two type update value way work write wrote written
    wrong
    """.split()
)

# What many lessons are about, but so are many of the prompts that people type to a coding agent.
TOPIC_WORDS = frozenset(
    """
    api branch build changelog ci cli comment commit config debug dif doc e2e git github hook
    http integrat json lint log md merge pr pul push readme rebase review test verify
    """.split()
)

# Everyday English and programming: evidence in twos and threes, seldom alone.
ORDINARY_WORDS = frozenset(
    """
    able absolute accept access account across act action active actual address adjust advance advice affect
    afternoon age agent ago agree air allow alone alternative amount analysis answer apart appear append
    application apply approach appropriate approve area argument array arrive article assign assume attach
    attempt attention attribute author auto automatic automatically available average aware background
    balance bar base basic basically batch beautiful become begin behavior behaviour believe belong best
    better big black blank block blue board body book boolean boot bottom bound box break brief bring broke
    broken brown built bunch business busy button buy byte calculate came cancel capital car card care
    careful carefully carry cat catch cause center certain chain chance channel chapter character charge
    chart cheap child children choice choose city claim claude clean clear clearly click client clock close
    cold collect collection color colour column combine command common company compare complete completely
    complex component compute computer concept concern condition confirm conflict confuse connect connection
    consider consistent constant contain content context control convert cook cool copy core corner correctly
    cost count country couple course cover crash cross currently custom customer cut cycle daily dark date
    day dead deal decide decision declare deep define definition delay delete depend describe description
    design detail detect determine develop developer device dict dictionary difference difficult dinner
    direct direction directly directory disable discuss display dog door double doubt draft draw drive drop
    dry due duplicate early easier easily easy eat edge effect effort eight element empty enable engine
    english ensure enter entire entry equal especially evening event exact exactly except exception execute
    exit expand expect expensive experience explain explicit explicitly expression extend extension external
    extra extract eye face fact failure fair fall false family far fast faster fault feature feed feel fetch
    field figure fill filter final finally finish fire fit five flag flat float flow fly focus food foot
    force forget forgot form forward found four frame free fresh friend front full fully fun future game gap
    gave general generate generic given global goal gone grab green ground group grow guess guide half hand
    handle handler hang happen happy hard head header health hear heart heavy height helper hidden hide high
    higher history hit hold home hope host hot hour house huge human ignore image imagine immediately
    implementation important improve increase index indicate info information initial inline input insert
    instance instruction integer intend interest interface internal introduce invalid investigate item job
    join joke jump key kill kind label land language large larger late later latest launch layer lead learn
    least leave left length less letter level library life light likely limit link listen live load local
    locally location lock logic long longer loop lose loss lost love low lower lunch machine main maintain
    major manage manager manual manually map mark master match matter max maximum measure meet member memory
    mention menu message middle min mind minimal minimum minor minute miss mistake mix mode model modify
    module moment money month morning multiple music native natural near nearly necessary negative nest
    network night nine node noise normal notice null object obvious occur odd offer office operate operation
    operator option optional order original outside overall override page pair panel paper paragraph parallel
    parameter parent parse particular party pass past paste path pattern pause pay people perfect perform
    period person phase phone pick picture piece plain plan play plus poem pop position positive possible
    post power practice prepare present press pretty prevent previous price primary print prior private
    probably process produce product program progress prompt proper properly property provide public purpose
    quality question quick quickly quiet quote raise ran random range rate raw reach ready real reason
    receive recent recipe recommend record red reduce refer reference regular relate relative relevant rely
    remain rename render repeat replace reply report repository represent request require requirement reset
    resolve resource respond response rest resume reuse ride ring risk road role roll room root rough round
    row rule safe sample save scale scan school scope score screen script search season second section seen
    select self send sense sent sentence separate sequence serve server service session setting setup seven
    several shape share sheet shift ship short shorter side sign signal silent similar simplify simply single
    sit site situation six size skip sleep slight slightly slow small smaller solution solve song sorry sort
    sound source space speak special specific specify speed spend split spot stack stand standard state
    statement status stay step stick store story straight strange stream strict string strip strong
    structure stuck study style subject submit success successful suggest suggestion suit summarise
    summarize summary summer sun supply support suppose surface switch symbol system tab table tail talk
    target task teach team technical temporary ten term text third thought thread three throw tiny tip title
    together told tomorrow tonight took tool top topic total touch town trace track train transfer translate
    travel treat tree trigger trip trouble true trust turn twice typical typo understand undo unexpected
    unique unit unknown unused usage useful user valid variable various verify version view visible visit
    voice wait walk wall warm warn watch water weather web week weekend weight weird went white whole wide
    width win window winter wish wonder word world worry worse worth wrap year yellow yesterday zero zone
    """.split()
)
