"""Winners against children for the sine series, at equal evaluations."""

from study import conduct, example

base = example("sine_series") | {"stop": {"evaluations": 1_000_000}}
grid = {"algorithm.population": [5, 10, 20, 40], "algorithm.replacement.children": [5, 10, 20, 40]}
study = {"base": base, "seeds": 20, "target": 0.000456, "grid": grid}
conduct("sine_series", study, x="algorithm.population", y="algorithm.replacement.children")
