"""The daily budget of the whole project."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from wflint.analysis.results import Estimate
from wflint.checks.budgets import Gate, costs, gated, judge, obstacle, spends_most, unknown_traffic
from wflint.quantity import ZERO, Quantity, total
from wflint.wording import usd

KEY = "max-total-usd-per-day"


class Share(NamedTuple):
    """What a workflow's own triggers add to a day. A sub-workflow counts within its callers."""

    workflow: str
    usd: Quantity | None
    cause: str  # why it is unknown or unbounded, or else which node spends most
    help: str = ""


def share_of(estimate: Estimate, gate: Gate) -> Share | None:
    name, day = estimate.workflow.name, estimate.usd_per_day
    if unknown := unknown_traffic(estimate):
        return Share(name, None, *unknown)
    if not any(trigger.steps and trigger.runs_per_day for trigger in estimate.triggers):
        return None
    if day is None or day.high == inf:
        return Share(name, None, *obstacle(estimate)[1:])
    return Share(name, day._replace(trace=None), spends_most(estimate.steps, gate))


def total_breach(shares: Sequence[Share], limit: float, gate: Gate) -> tuple[str, str] | None:
    """The message and the remedy."""
    if unknown := [share for share in shares if share.usd is None]:
        first, more = unknown[0], f" (and {len(unknown) - 1} more)" if len(unknown) > 1 else ""
        budget = f"the project's budget of {usd(limit)} a day"
        return f'{budget} cannot be confirmed: in "{first.workflow}"{more}, {first.cause}', first.help
    whole = total(share.usd or ZERO for share in shares)
    if judge(whole, limit, gate) == "within":
        return None
    top = max(shares, key=lambda share: gated(share.usd or ZERO, gate))
    message = (
        f"the project {costs(whole, gate)} a day, above its "
        f'budget of {usd(limit)}; "{top.workflow}" takes {usd(gated(top.usd or ZERO, gate))}{top.cause}'
    )
    return message, f"make that workflow cheaper, run it less often, or raise {KEY}"
