"""Estimation of distribution, with and without a model of the cost."""
