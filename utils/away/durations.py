"""Lengths of time and moments, as people type and read them."""

import time

_UNIT_SECONDS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
_UNIT_WORDS = r"w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?"


def parse_duration(text: str) -> float | None:
    """The seconds in `8h`, `1h30m` or `2 days`, or None if it is no such thing."""
    import re

    part = rf"(\d{{1,9}}(?:\.\d{{1,9}})?) *({_UNIT_WORDS}) *"
    if not re.fullmatch(f"(?:{part})+", text := text.strip().lower()):
        return None
    return sum(float(number) * _UNIT_SECONDS[unit[0]] for number, unit in re.findall(part, text))


def format_duration(seconds: float) -> str:
    """As `45s`, `12m`, `3h05m` or `2d4h`."""
    minutes, rest = divmod(max(0, round(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d{hours}h" if hours else f"{days}d"
    if hours:
        return f"{hours}h{minutes:02}m" if minutes else f"{hours}h"
    return f"{minutes}m" if minutes else f"{rest}s"


def format_moment(epoch_seconds: float) -> str:
    """The local time of day, with the date unless it is today."""
    moment = time.localtime(epoch_seconds)
    return time.strftime("%H:%M" if moment[:3] == time.localtime()[:3] else "%a %d %b %H:%M", moment)
