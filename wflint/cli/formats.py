"""The formats for code review and CI. Each is imported only when it is chosen."""

import os
from functools import cache
from importlib import import_module
from pathlib import Path

from wflint.checks.review import CheckResult
from wflint.cli.console import notice
from wflint.edge.ignoring import git_root
from wflint.edge.scanning import STDIN, relative
from wflint.errors import Problem
from wflint.wording import counted

# Each is `render` in the module of its name in `reports`.
FOR_SERVERS = ("sarif", "github", "gitlab", "junit")
REVIEW_FORMATS = ("markdown", *FOR_SERVERS, "csv")


def findings_as(form: str, result: CheckResult, show_info: bool) -> str:
    if form == "csv":
        from wflint.reports.spreadsheet import of_findings

        return of_findings(result)
    if form == "markdown":
        from wflint.reports.markdown_check import render

        return render(result, show_info)
    report, left_out = import_module(f"wflint.reports.{form}").render(_from_repository(result), show_info)
    if left_out:
        notice(f"{counted(left_out, 'finding')} did not fit GitHub's limits; --format json has them all")
    return str(report)


def _from_repository(result: CheckResult) -> CheckResult:
    """Servers look for a file from the top of the repository, wherever wflint ran."""
    top = git_root(Path.cwd()) or Path.cwd()

    @cache
    def placed(path: str) -> str:
        folder, name = os.path.split(path)
        return path if path == STDIN else relative(Path(folder).resolve() / name, top)

    findings = [
        f._replace(location=f.location._replace(path=placed(f.location.path))) for f in result.findings
    ]
    return result._replace(
        findings=findings, errors=[Problem(placed(path), text) for path, text in result.errors]
    )
