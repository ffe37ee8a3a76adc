"""The built-in checks, one module for each topic. Importing a module registers its checks."""

from wflint.checks.rules import prices

__all__ = ["prices"]
