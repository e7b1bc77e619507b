"""Other ways to drive a run, for programs that already have a loop or call SciPy."""
