"""What an island runs. Importing this package puts every algorithm in the catalogue."""

from islands.algorithms import ga

__all__ = ["ga"]
