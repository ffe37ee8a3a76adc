"""A static analyzer and linter for the LLM cost of n8n workflows."""

__version__ = "0.1.0"
