"""Two sides' profiles, compared."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from wflint.checks.findings import Finding
from wflint.diff.alignment import Alignment
from wflint.diff.causes import Change, changes, whole_workflow
from wflint.diff.movement import Breach, Movement, Verdict, appeared, breaches, moved, vanished
from wflint.diff.profile import Profile
from wflint.diff.shapes import Names, paired, paired_workflows
from wflint.errors import Problem
from wflint.quantity import Quantity
from wflint.settings import Settings, Severity

# A reworded prompt that moves no cost by this much is not worth a reviewer's time.
MATERIAL_PERCENT = 1
MATERIAL_USD = 1


class Comparison(NamedTuple):
    """Of one workflow."""

    latest: Profile  # the new side, or the old one of a removed workflow
    before: Profile | None
    after: Profile | None
    changes: Sequence[Change]
    movement: Movement
    findings: Sequence[Finding]  # the new ones
    steps: Sequence[tuple[str, float | None, float | None]]  # node, and expected USD a run on each side
    breaches: Sequence[Breach] = ()

    @property
    def name(self) -> str:
        return self.latest.shape.name

    @property
    def path(self) -> str:
        return self.latest.location.path

    @property
    def material(self) -> bool:
        return bool(
            self.breaches
            or self.movement.obstacle
            or any(finding.reaches("warning") for finding in self.findings)
            or any(change.kind not in ("prompt", "tokens") for change in self.changes)
            or any(
                abs(figure.percent) >= MATERIAL_PERCENT
                or (not figure.worst and abs(figure.after - figure.before) >= MATERIAL_USD)
                for figure in self.movement.figures
            )
        )


class DiffResult(NamedTuple):
    base: str
    head: str
    workflows: Sequence[Comparison]  # those that changed, the gravest first
    findings: Sequence[Finding]  # the new ones, ranked
    breaches: Sequence[Finding]  # each at the parameter most to blame
    fail_on: Severity
    skipped: Sequence[Problem]
    errors: Sequence[Problem]

    @property
    def changed(self) -> list[Profile]:
        """The new side of each workflow whose cost changed."""
        return [each.after for each in self.workflows if each.after and each.changes]

    @property
    def status(self) -> int:
        """The exit status. An unknown model on the old side is history, and no error."""
        if self.errors or any(step.gap == "unknown-model" for new in self.changed for step in new.steps):
            return 2
        return int(bool(self.breaches) or any(finding.reaches(self.fail_on) for finding in self.findings))


def compare(before: Iterable[Profile], after: Iterable[Profile], settings: Settings) -> list[Comparison]:
    """The workflows with a changed cost or a new finding, held against the limits in `settings`."""
    pairs, removed, added = paired_workflows(before, after, lambda profile: profile.shape)
    every = (
        [_both(old, new) for old, new in pairs]
        + [_added(new) for new in added]
        + list(map(_removed, removed))
    )
    limits = settings.max_increase_percent, settings.max_increase_usd
    changed = [
        each._replace(breaches=list(breaches(each.name, each.movement, *limits)))
        for each in every
        if each.changes or each.findings
    ]
    return sorted(changed, key=_gravity)


def _both(before: Profile, after: Profile) -> Comparison:
    aligned = Alignment(before, after)
    found = changes(aligned)
    steps = [(new.node, _usd(old.usd), _usd(new.usd)) for old, new in aligned.steps.pairs]
    steps += [(new.node, 0, _usd(new.usd)) for new in aligned.steps.added]
    steps += [(old.node, _usd(old.usd), 0) for old in aligned.steps.removed]
    findings = _new_findings(before.findings, after.findings, aligned.names[0])
    return Comparison(after, before, after, found, moved(aligned, found), findings, steps)


def _added(new: Profile) -> Comparison:
    steps = [(step.node, 0, _usd(step.usd)) for step in new.steps]
    return Comparison(new, None, new, whole_workflow(new, "added"), appeared(new), new.findings, steps)


def _removed(old: Profile) -> Comparison:
    steps = [(step.node, _usd(step.usd), 0) for step in old.steps]
    return Comparison(old, old, None, whole_workflow(old, "removed"), vanished(old), (), steps)


def _usd(amount: Quantity | None) -> float | None:
    return amount.expected if amount else None


def _new_findings(before: Sequence[Finding], after: Sequence[Finding], names: Names) -> list[Finding]:
    """A finding that has become graver is new; one whose node was renamed is not."""
    renamed = any(old != new for old, new in names.items())
    known = [_under_new_name(finding, names) for finding in before]
    pairs, _, new = paired(
        known,
        after,
        lambda finding: (finding.rule, finding.cause),
        # A cause may name further nodes.
        lambda finding: (finding.rule, finding.location.node) if renamed else None,
    )
    return new + [now for was, now in pairs if not was.reaches(now.severity)]


def _under_new_name(finding: Finding, names: Names) -> Finding:
    node = finding.location.node
    if node is None or node not in names:
        return finding
    cause = names[node] + finding.cause.removeprefix(node)
    return finding._replace(location=finding.location._replace(node=names[node]), cause=cause)


def _gravity(comparison: Comparison) -> tuple[bool, int, float, float, str]:
    rises = {f.period: abs(f.after - f.before) for f in reversed(comparison.movement.figures) if not f.worst}
    rank = get_args(Verdict).index(comparison.movement.verdict)
    return not comparison.breaches, rank, -rises.get("day", 0), -rises.get("run", 0), comparison.path
