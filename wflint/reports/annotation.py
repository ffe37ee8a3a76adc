"""A finding's text for the formats that hold one message."""

from wflint.checks.findings import Finding
from wflint.reports.text import shorten
from wflint.wording import usd

_MOST_CHARACTERS = 2000


def in_one_line(finding: Finding) -> str:
    remedy = f". Help: {shorten(finding.help, _MOST_CHARACTERS)}" if finding.help else ""
    saving = f" (saves {usd(finding.saving_usd_per_run)} a run)" if finding.saving_usd_per_run else ""
    return shorten(finding.message, _MOST_CHARACTERS) + remedy + saving
