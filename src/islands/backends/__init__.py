"""Backends only carry messages between workers: `team` (serial), `processes` and `mpi`."""
