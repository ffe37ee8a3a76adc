from tests.checks.harness import folder  # noqa: F401
