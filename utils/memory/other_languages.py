"""The function words, and the commonest words of a request, in languages other than English."""

from functools import cache

# Without accents. Those after the bar are also English words or the names of tools, so they are ignored
# only in a text that has one from before it.
_FOREIGN_FUNCTION_WORDS = (
    """aber alle alles als auch auf aus bei beim bitte bist dann das dass dein dem den denn der des dich dies
    diese diesem diesen dieser dieses doch dort du durch ein eine einem einen einer eines etwas fur gibt habe
    haben hier ich ihr immer ist jetzt kann kannst kein keine konnen konnte machen mach mehr mein meine mich
    mir muss mussen nach nicht nichts nie noch nur oder ohne schon sehr sein sich sie sind soll sollte uber
    und uns unser unsere viel vom von vor warum weil welche wenn wer werden wie wieder wir wird wo zu zum zur
    danke nein | die mit war hat man bin mal um da es er ja ob bis""",
    """ahora algo antes aqui asi cada como cual cuando debe desde despues donde ella ellos entre eres esa ese
    eso esta estan estas este esto estos estoy gracias hace hacer hasta haz hay las los mas mismo mucho muy
    nada necesito nosotros nuestro nuestra nunca otra otro para pero poco por porque puede puedes pueden que
    quiero siempre sobre tambien tengo tiene todos todas una unas unos usar | del usa al con de el en es favor
    la le lo mi nos se ser si sin solo son su sus te toda todo tu un ya yo""",
    """alors apres aussi autre avant avec avez avoir bien ce cela ces cet cette chaque comme dans des doit
    donc elle elles encore est etait ete etre faire fais fait faut ici il ils jamais je les leur mais merci
    meme moi mes nous notre nos ou pas peut peux plait pourquoi pouvez quand que quel quelle qui quoi rien
    sont suis sur tous tout toute toutes toujours tres une veux votre vous utilise utiliser | au aux ca car
    comment sans de du en et la le ma mon ne par plus pour sa se ses si son sous ta te ton tu un""",
    """agora ainda antes ao aos aqui assim cada como das depois deve ela ele eles entao essa esse esta este
    faca fazer foi isso isto mais mesmo meu minha muito nao nas nosso nossa nunca obrigado onde para pela pelo
    pode por porque precisa qual quando que quero sao sempre seu sua tambem tenho tudo uma voce | ate eu com
    da de dos em favor ja mas na nos os ou se sem ser tem um""",
    """adesso alla allora anche ancora che chi cosa dal dalla degli dei della delle dello deve dopo essere fai
    gli grazie mai molto nel nella noi ogni perche poi prima puoi quando quella quello questa questo sempre
    senza sono sul sulla tutti tutto una uno voglio favore | ai al ci con da del di dove fare ha ho il la le
    lo ma mi non piu qui se si su ti un""",
    """aan alleen als altijd alsjeblieft bij dan dat deze dit een geen graag hebben heeft het hier hoe ik jij
    kunnen kun maak maar mijn moet naar niet nog nooit omdat ook uit voor waar waarom wat wij wordt worden
    zijn zou zonder | al de die door en er je kan met na nu om op te tot van wel""",
    """alla alltid aldrig att bara detta det du eller ett fran inte jag ikke jeg kan och ocksa og pa ska skal
    som varfor vill | har av de den dig en er han hur man med men mig min nar nu om sa till til vad var vi""",
    """aby albo ale bardzo bez byc czy dla dlaczego gdy gdzie jak jako jesli juz ktora ktore ktory mnie moze
    mozesz nie nigdy oraz prosze przez przy sie tego teraz tylko tym zawsze zeby zrob | co go ich jest ma mi
    na nas od po pod sa ta tak te ten za ze""",
    """ama asla bana bir biz bu bunu cok daha degil gibi icin ile lutfen misin nasıl neden olarak olan sonra
    veya zaman | ben da de her ki mi ne sen su var ve ya yok""",
    """без бы был была было быть вот все всегда вы где да для до его если есть еще же за зачем здесь из или
    как когда кто ли мне можешь можно мы на надо нам нас не нет никогда но нужно ну он она они от по
    пожалуиста почему при сделаи сеичас так также там теперь то только тут ты уже чем что чтобы эта эти это
    этого этом этот будь ласка це що як та потому поэтому после перед через очень просто тоже всех всем
    будет должен должно которыи которая которые меня тебя него них наш наша наши мои даваи |""",
    """aby bych byl bylo jsem jsi jsou jeste kdy kdyz ktera ktere ktery muze muzes nebo neni nikdy pokud
    prosim protoze taky tohle vzdy | ale az by co je jen me mi na nam nas ne od po pro se si tak ten
    uz za ze kde proc toto""",
    """adalah akan atau bisa dalam dari dengan harus itu jangan jika juga kalau kami karena kita pada saja
    saya selalu semua sudah tidak tolong untuk | ada aku anda apa di ini ke lagi lain mau yang""",
    """cua cac khong đuoc đe đo đang hoac luon mot nhung nay phai voi toi giup | ban bi cho co da gi hay
    khi la lam ma neu nhe rat se thi trong va vao""",
    """aceasta acest acum avem cand daca dupa este fara foarte mereu niciodata pentru poti sunt trebuie |
    ca care ce cu dar de din la mai nu pe rog sa sau si te un""",
    """aina etta ettei jos kanssa kiitos koska koskaan kun miksi mita mutta myos ovat pitaa tama tassa voitko
    | ala ei ja jo ne niin nyt ole se tai""",
    """akkor csak egy ezt hogy kell kerlek mert miert mindig nem nincs vagy | az de es ez ha itt meg mit
    most ne soha van""",
)
# Chinese, Japanese and Korean are indexed by pairs of characters.
_GRAMMAR_CHARACTERS = frozenset("的了吗嗎呢吧啊我你您他她它们們这這那是在和把很也都就请請不")
_GRAMMAR_PAIRS = frozenset(
    """可以 一下 一个 一個 什么 什麼 怎么 怎麼 如何 因为 所以 如果 需要 没有 已经 应该 使用 谢谢 时候
    니다 합니 습니 입니 세요 주세 해주 하세 해요 에서 으로 하는 하고 해야 그리 리고 하지 지만 항상 이것 그것
    있습 있는 있어 어요 나요 까요 해줘 어떻 떻게""".split()
)


@cache
def _language_words() -> tuple[frozenset[str], list[tuple[frozenset[str], frozenset[str]]]]:
    halves = (language.split("|") for language in _FOREIGN_FUNCTION_WORDS)
    languages = [(frozenset(sure.split()), frozenset(shared.split())) for sure, shared in halves]
    return frozenset().union(*(sure for sure, _ in languages)), languages


def foreign_function_words(text: str) -> frozenset[str]:
    """The words to ignore in this text, by the languages that it seems to be in."""
    sure_words, languages = _language_words()
    words = {word.strip(".,;:!?¿¡") for word in text.casefold().replace("-", " ").split()}
    found = words & sure_words
    # Three of the others tell a language too.
    shared = [others for sure, others in languages if found & sure or len(words & others) > 2]
    return sure_words.union(*shared) if shared else sure_words


def is_grammar_pair(pair: str) -> bool:
    """Whether a pair of characters is grammar. In Japanese, that is what hiragana are for."""
    is_hiragana = any("\u3040" <= character <= "\u309f" for character in pair)
    return pair in _GRAMMAR_PAIRS or is_hiragana or not _GRAMMAR_CHARACTERS.isdisjoint(pair)
