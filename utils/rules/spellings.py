"""The other ways to write the command that a rule or a memory names."""

_COMPOSE_FORMS = (["docker", "compose"], ["docker-compose"])


def command_spellings(pattern: str, *, even_bare: bool = False) -> list[str]:
    """`pip install` also means `pip3 install`. A bare `python` may be about the name: "use python3"."""
    words = pattern.split()
    start = next((index for index, word in enumerate(words) if "=" not in word), 0)
    variables, words = words[:start], words[start:]
    others: list[tuple[list[str], list[str]]] = []
    for name in "".join(words[:1]).split("|"):
        if (plain := name.removesuffix("3")) in ("pip", "python"):
            others += [([form], words[1:]) for form in (plain, f"{plain}3", f"{plain}3.*") if form != name]
        for form, other in (_COMPOSE_FORMS, _COMPOSE_FORMS[::-1]):
            if [name, *words[1 : len(form)]] == form:
                others.append((other, words[len(form) :]))
    return [pattern] + [
        " ".join(variables + program + rest)
        for program, rest in others
        if even_bare or any(word[0] not in "!$" for word in rest)
    ]


def _with_other_dashes(choice: str) -> str:
    name = choice.lstrip("-")
    if name == choice or len(name) < 2 or not name[:2].isalpha():
        return choice
    return f"-{name}" if choice[1] == "-" else f"--{name}"


def with_either_dashes(term: str) -> str:
    """`-var|--var` for `-var`: Terraform and other Go programs take a long flag with one dash or two."""
    flags = term.lstrip("!")
    others = "|".join(map(_with_other_dashes, flags.split("|")))
    return term if others == flags else f"{term}|{others}"
