"""The edge: files, git, n8n, the clock and the environment."""
