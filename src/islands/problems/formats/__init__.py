"""Readers for the files that problems come in."""
