"""The built-in checks, one module for each topic. Importing a module registers its checks."""

from wflint.checks.rules import caps, models, prices, requests, spending

__all__ = ["caps", "models", "prices", "requests", "spending"]
