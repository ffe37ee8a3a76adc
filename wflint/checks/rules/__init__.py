"""The built-in checks, one module for each topic. Importing a module registers its checks."""

from wflint.checks.rules import (
    agents,
    caching,
    caps,
    faults,
    flow,
    items,
    models,
    prices,
    requests,
    secrets,
    spending,
    text,
    triggers,
)

__all__ = [
    "agents",
    "caching",
    "caps",
    "faults",
    "flow",
    "items",
    "models",
    "prices",
    "requests",
    "secrets",
    "spending",
    "text",
    "triggers",
]
