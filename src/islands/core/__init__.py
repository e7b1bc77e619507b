"""The vocabulary that every other layer shares. It imports nothing else of ours."""
