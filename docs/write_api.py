"""Prints api.md from the docstrings: `python docs/write_api.py > docs/api.md`."""

import annotationlib
import inspect
import re
from functools import cached_property
from pathlib import Path

import islands
from islands.catalogue import Settings
from islands.catalogue.docstrings import Docstring

DESCRIBED = {
    "Running": "run resume minimize AskTell Progress make_problem worker Worker",
    "Results": "load Result Best sweep compare Comparison",
    "Your own parts": "Space Algorithm Search Batch saved "
    "Selection Crossover Mutation Replacement LocalSearch",
    "Errors": "InputError RunError Interrupted",
}
OF_RUN = Docstring.of(islands.run).named("Args")
GUIDES = "".join(page.read_text() for page in Path(__file__).parent.glob("own-*.md"))


def signature(name, function):
    """Without types, which `help` and an editor show."""
    whole = inspect.signature(function, annotation_format=annotationlib.Format.STRING)
    parameters = [
        each.replace(annotation=each.empty)
        for each in whole.parameters.values()
        if each.name != "self"
    ]
    named = [each for each in parameters if each.kind != each.KEYWORD_ONLY]
    keywords = ["..."] if len(named) < len(parameters) else []
    return f"{name}({', '.join([*map(str, named), *keywords])})"


def explanation(owner):
    docstring = Docstring.of(owner)
    yield from docstring.paragraphs
    for heading, entries in docstring.sections.items():
        if heading == "Returns":
            yield f"**Returns:** {' '.join(entries)}"
            continue
        named = docstring.named(heading)
        is_repeated = heading == "Args" and owner is not islands.run
        shared = [name for name in named if is_repeated and named[name] == OF_RUN.get(name)]
        lines = [f"- `{name}`: {text}" for name, text in named.items() if name not in shared]
        if shared:
            lines.append(f"- {', '.join(f'`{name}`' for name in shared)}: As in `run`.")
        yield f"**{heading}**"
        yield "\n".join(lines)


def is_public(cls, name):
    """Of a base class, only what the guides teach is promised."""
    if cls.__name__ in DESCRIBED["Your own parts"].split():
        return re.search(rf"[`.]{name}\b", GUIDES) is not None
    return not (name.startswith("_") or issubclass(cls, BaseException))


def members(cls):
    """The documented ones, but for those that all settings have."""
    owners = [base for base in cls.__mro__ if base.__module__.startswith("islands.")]
    names = (
        name for base in owners[: 1 if issubclass(cls, Settings) else 2] for name in vars(base)
    )
    for name in dict.fromkeys(names):
        member = getattr(cls, name, None)
        is_property = isinstance(member, property | cached_property)
        is_code = is_property or inspect.isroutine(member)
        if is_code and member.__doc__ and is_public(cls, name):
            title = f"{cls.__name__}.{name}"
            yield f"#### `{title if is_property else signature(title, member)}`"
            yield from explanation(member)


def entry(name):
    value = getattr(islands, name)
    is_called = not inspect.isclass(value) or name == "AskTell"
    yield f"### `{signature(name, value) if is_called else name}`"
    yield from explanation(value)
    if inspect.isclass(value):
        yield from members(value)


def page():
    yield "# Python API"
    yield "What `import islands` offers. `docs/write_api.py` makes this page from the docstrings."
    for heading, names in DESCRIBED.items():
        yield f"## {heading}"
        for name in names.split():
            yield from entry(name)

    yield "## Problems, spaces, algorithms and tables"
    yield "Each takes the settings of its entry in the [reference](reference.md) as keywords."
    rows = ["| Class | Entry | What it is |", "|---|---|---|"]
    for name in sorted(set(islands.__all__) - set(" ".join(DESCRIBED.values()).split())):
        cls = getattr(islands, name)
        kind = getattr(cls, "kind", name.lower())
        rows.append(f"| `{name}` | `{kind}` | {Docstring.of(cls).paragraphs[0]} |")
    yield "\n".join(rows)


if __name__ == "__main__":
    print("\n\n".join(page()))
