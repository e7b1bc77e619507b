"""Many settings and seeds from one study file."""
