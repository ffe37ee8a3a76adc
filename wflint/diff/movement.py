"""How a workflow's cost moved, and whether that is within the limits on an increase."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Literal, NamedTuple

from wflint.diff.alignment import Alignment, differs, grew
from wflint.diff.causes import Change
from wflint.diff.profile import Profile, StepProfile
from wflint.quantity import ZERO, Quantity, total
from wflint.wording import number, usd

Verdict = Literal["unknown", "unbounded", "dearer", "added", "mixed", "priced", "same", "cheaper", "removed"]
PERCENT_KEY = "max-increase-percent"
USD_KEY = "max-increase-usd"


class Figure(NamedTuple):
    """One cost on both sides. It counts the steps with a price and the triggers with known traffic."""

    period: Literal["run", "day"]
    worst: bool
    before: float
    after: float
    trigger: str | None = None  # for a run other than the dearest

    @property
    def percent(self) -> float:
        if not differs(self.before, self.after):
            return 0
        if self.before == inf:
            return -100
        return (self.after / self.before - 1) * 100 if self.before else inf

    @property
    def words(self) -> str:
        of = f' of "{self.trigger}"' if self.trigger else ""
        return f"{'worst case' if self.worst else 'expected cost'} a {self.period}{of}"


class Movement(NamedTuple):
    verdict: Verdict
    figures: Sequence[Figure]
    obstacle: str = ""  # why no limit can be confirmed
    relative: Sequence[Figure] = ()  # those whose old value is a fair base for a percentage
    absolute: Sequence[Figure] = ()  # those that the limit in dollars is about
    open_ended: bool = False  # a limit was raised within a worst case that had no bound already


class Breach(NamedTuple):
    key: str
    limit: float
    message: str


def appeared(profile: Profile) -> Movement:
    figures = list(_figures(ZERO, profile.usd_per_run, ZERO, profile.usd_per_day))
    unpriced = next((_no_price(step) for step in profile.steps if not step.usd), "")
    return Movement("added", figures, unpriced or profile.endless, (), _in_dollars(figures, profile))


def vanished(profile: Profile) -> Movement:
    return Movement("removed", list(_figures(profile.usd_per_run, ZERO, profile.usd_per_day, ZERO)))


def moved(aligned: Alignment, changes: Sequence[Change]) -> Movement:
    before, after = aligned.before, aligned.after
    if not changes:
        return Movement("same", ())
    # Learning a trigger's traffic is no increase, so the old side is given the same traffic.
    traffic = [(old, old.per_day or new.per_day) for old, new in aligned.runs.pairs]
    traffic += [(old, old.per_day) for old in aligned.runs.removed]
    day_before = total(run.usd.times(runs) for run, runs in traffic if runs)
    day_after = after.usd_per_day or (ZERO if day_before.high else None)
    figures = list(_figures(before.usd_per_run, after.usd_per_run, day_before, day_after))
    for old, new in aligned.runs.pairs:
        if not new.per_day and new.usd != after.usd_per_run:
            figures += [figure._replace(trigger=new.node) for figure in _figures(old.usd, new.usd)]
    if unknown := next(_newly_unknown(aligned), None):
        return Movement("unknown", figures, unknown)
    if any(figure.after == inf > figure.before for figure in figures):
        return Movement("unbounded", figures, after.endless or "its traffic has no upper bound")
    down = any(figure.percent < 0 for figure in figures)
    if unknown := next(_unpriced_growth(aligned), None):
        return Movement("unknown" if down else "dearer", figures, unknown)
    absolute = _in_dollars(figures, after)
    replaced = aligned.steps.added and any(not old.usd for old in aligned.steps.removed)
    if replaced or any(new.usd and not old.usd for old, new in aligned.steps.pairs):
        return Movement("priced", figures, "", (), absolute)
    day_was_open = any(run.lacks_traffic for run in aligned.runs.removed)
    relative = [figure for figure in figures if figure.period == "run" or not day_was_open]
    open_ended = bool(after.endless) and any(
        change.dearer and change.kind in ("cap", "iterations", "retries") for change in changes
    )
    up = open_ended or any(figure.percent > 0 for figure in figures)
    verdict: Verdict = "mixed" if up and down else "dearer" if up else "cheaper" if down else "same"
    return Movement(verdict, figures, "", relative, absolute, open_ended)


def _figures(
    run_before: Quantity,
    run_after: Quantity,
    day_before: Quantity | None = None,
    day_after: Quantity | None = None,
) -> Iterator[Figure]:
    yield Figure("run", False, run_before.expected, run_after.expected)
    yield Figure("run", True, run_before.high, run_after.high)
    if day_before and day_after:
        yield Figure("day", False, day_before.expected, day_after.expected)
        yield Figure("day", True, day_before.high, day_after.high)


def _in_dollars(figures: Sequence[Figure], after: Profile) -> list[Figure]:
    by_run = after.lacks_traffic or not any(run.per_day for run in after.runs)
    return [figure for figure in figures if not figure.worst and (figure.period == "day" or by_run)]


def _no_price(step: StepProfile) -> str:
    return f'"{step.node}" has no price'


def _newly_unknown(aligned: Alignment) -> Iterator[str]:
    yield from (_no_price(step) for step in aligned.steps.added if not step.usd)
    for old, new in aligned.steps.pairs:
        if not new.usd and (old.usd or old.model != new.model):
            yield _no_price(new)
    before, after = aligned.before, aligned.after
    was_known = any(run.per_day for run in before.runs) and not before.lacks_traffic
    replaced = any(run.per_day for run in aligned.runs.removed)
    lost = {new.node for old, new in aligned.runs.pairs if old.per_day and not new.per_day}
    for run in after.runs:
        if run.node in lost or (
            run.lacks_traffic and (was_known or (replaced and run in aligned.runs.added))
        ):
            yield f'the traffic of "{run.node}" is not known'


def _unpriced_growth(aligned: Alignment) -> Iterator[str]:
    """A step that had no price hides no increase, as long as it does no more than before."""
    for old, new in aligned.steps.pairs:
        if not new.usd and _does_more(old, new):
            yield f"{_no_price(new)}, and does more than before"
    busier = [run for run in aligned.runs.added if run.per_day]
    busier += [
        now
        for was, now in aligned.runs.pairs
        if was.per_day and now.per_day and grew(was.per_day, now.per_day)
    ]
    yield from (f'"{run.node}" starts a step with no price more often' for run in busier if not run.priced)


def _does_more(old: StepProfile, new: StepProfile) -> bool:
    return any(map(grew, old.use, new.use))


def breaches(name: str, movement: Movement, percent: float | None, dollars: float | None) -> Iterator[Breach]:
    """A new workflow faces only the limit in dollars."""
    if percent is not None and movement.verdict != "added":
        limit = f"{number(percent)}%"
        top = max(movement.relative, key=lambda figure: round(figure.percent, 6), default=None)
        if movement.obstacle:
            yield Breach(PERCENT_KEY, percent, _unconfirmed(name, limit, movement.obstacle))
        elif top and round(top.percent, 6) > percent:
            by = f" by {number(top.percent)}%" if top.before else ""
            yield Breach(PERCENT_KEY, percent, _over(name, top, by, limit))
        elif movement.open_ended:
            yield Breach(
                PERCENT_KEY, percent, _unconfirmed(name, limit, "its unbounded worst case has grown")
            )
    if dollars is not None:
        top = max(movement.absolute, key=lambda figure: figure.after - figure.before, default=None)
        if movement.obstacle:
            yield Breach(USD_KEY, dollars, _unconfirmed(name, usd(dollars), movement.obstacle))
        elif top and round(top.after - top.before, 8) > dollars:
            yield Breach(
                USD_KEY, dollars, _over(name, top, f" by {usd(top.after - top.before)}", usd(dollars))
            )


def _over(name: str, figure: Figure, by: str, limit: str) -> str:
    span = f"from {usd(figure.before)} to {usd(figure.after)}"
    return f'"{name}": the {figure.words} rises{by}, {span}; the limit is {limit}'


def _unconfirmed(name: str, limit: str, obstacle: str) -> str:
    return f'"{name}": the limit of {limit} on an increase cannot be confirmed: {obstacle}'
