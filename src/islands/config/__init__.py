"""From a TOML file, `--set` and Python arguments to a checked plan."""
