"""Expanding braces, as in `*.{ts,tsx}`."""


def brace_forms(text: str, limit: int = 64) -> list[str]:
    """Past about `limit` results, the remaining braces are left as they are."""
    if len(text) > 2000:
        return [text]
    done, pending = list[str](), [text]
    while pending and len(done) + len(pending) < limit:
        form = pending.pop()
        close = form.find("}", form.find(",", form.find("{") + 1) + 1)
        start = form.rfind("{", 0, max(close, 0))
        choices = form[start + 1 : close].split(",")
        if start < 0 or len(choices) < 2:
            done.append(form)
        else:
            pending += [form[:start] + choice + form[close + 1 :] for choice in reversed(choices)]
    return done + pending
