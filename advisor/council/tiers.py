"""What each effort allows."""

from dataclasses import dataclass, replace

from utils.errors import UserError

TYPICAL_CALLS_PER_LANE = 3


@dataclass(frozen=True)
class Tier:
    name: str
    items: int  # in a plan, at most
    reroutes: int  # how often the critic may send the work back; each is one more round of research
    tool_rounds: int  # for one lane in one round
    minutes: float  # until the run skips to synthesis
    has_critic: bool = True
    every_researcher: bool = False
    every_critic: bool = False

    @property
    def rounds(self) -> int:
        return self.reroutes + 1


_MEDIUM, _HIGH, _MAX = Tier("medium", 3, 1, 5, 20), Tier("high", 4, 2, 8, 40), Tier("max", 6, 4, 12, 90)
TIERS = {
    tier.name: tier
    for tier in (
        Tier("low", 2, 0, 3, 10, has_critic=False),
        _MEDIUM,
        _HIGH,
        _MAX,
        replace(_MEDIUM, name="xmedium", minutes=40, every_researcher=True),
        replace(_HIGH, name="xhigh", minutes=80, every_researcher=True),
        replace(_MAX, name="xmax", minutes=180, every_researcher=True, every_critic=True),
    )
}


def parse_tier(value: object) -> Tier:
    if (name := str(value).strip().lower()) not in TIERS:
        raise UserError(f"{value!r} is not an effort. There are: {', '.join(TIERS)}.")
    return TIERS[name]


def cost_warning(tier: Tier, researchers: int, critics: int) -> str:
    """What an x-tier costs against its base tier, counted in calls for a full plan and one round."""

    def calls(researchers: int, critics: int) -> int:
        return 2 + tier.items * researchers * TYPICAL_CALLS_PER_LANE + critics + (critics > 1)

    critics = critics if tier.every_critic else 1
    cost = f"expect about {calls(researchers, critics) / calls(1, 1):.1f}x the cost of {tier.name[1:]}"
    if researchers == critics == 1:
        remedy = "claude-consultants config set-role researcher --add-model NAME"
        return f"{tier.name} has no extra models to run, so {cost}. Add one: {remedy}"
    judges = f" and asks {critics} critics and a meta-critic" if critics > 1 else ""
    return f"{tier.name} runs each lane on {researchers} model{'s' * (researchers > 1)}{judges}: {cost}."
