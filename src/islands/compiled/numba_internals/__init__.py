"""Everything that relies on more than Numba's documented API.

Any release of Numba may break these modules, so pyproject.toml caps Numba at the tested one. Before
raising the cap, check each name that is imported or overridden here.
"""
