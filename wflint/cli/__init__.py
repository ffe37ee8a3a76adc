"""The commands. Each parses its options, calls the engine and prints."""
