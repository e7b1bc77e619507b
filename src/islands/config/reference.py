"""The catalogue in words, for `islands list` and docs/reference.md."""

import dataclasses
import json
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import islands.config.resolve  # noqa: F401  # which imports every family
from islands.catalogue import FAMILIES, Part, Settings, default_of, plain
from islands.catalogue.docstrings import Docstring
from islands.errors import unknown
from islands.operators.base import EVERY_NATURE

type Entries = Mapping[str, type[Settings]]  # by the name under which each is listed

# In the order in which a user meets them. The others follow by name.
_MAIN_FAMILIES = (
    "problem",
    "space",
    "algorithm",
    "selection",
    "crossover",
    "mutation",
    "replacement",
    "local_search",
)
_WIDTH = 98  # of text on a terminal, before it is indented


def families() -> dict[str, type[Part]]:
    """The base class of each family, by name."""
    others = sorted(FAMILIES.keys() - _MAIN_FAMILIES)
    return {name: FAMILIES[name] for name in (*_MAIN_FAMILIES, *others)}


class Setting(NamedTuple):
    name: str
    default: str  # as a config spells it, or ""
    meaning: str


def settings_of(owner: type[Settings]) -> list[Setting]:
    """Each is explained by the nearest class whose docstring lists it."""
    meanings: dict[str, str] = {}
    for base in reversed(owner.__mro__):
        meanings |= Docstring.of(base).named("Attributes")
    return [
        Setting(name, _default_text(field), meanings.get(name, ""))
        for name, field in owner.fields().items()
    ]


def listing(tables: Entries, name: str | None) -> Iterator[str]:
    """What `islands list` prints: a line for every kind, or all about what has that `name`."""
    return _overview(tables) if name is None else _details(tables, name)


def markdown(tables: Entries) -> Iterator[str]:
    """The lines of docs/reference.md."""
    yield "# Tables, parts and settings\n"
    yield "`islands list NAME` shows one entry, and `islands list --markdown` writes this page.\n"
    headings = {family: family.replace("_", " ").capitalize() for family in families()}
    links = (f"[{each}](#{each.lower().replace(' ', '-')})" for each in headings.values())
    yield " · ".join(["[Tables](#tables)", *links])

    yield "\n## Tables"
    for name, table in tables.items():
        yield from _entry(f"The table `{name}`", table, shared=[])
    for family, base in families().items():
        yield f"\n## {headings[family]}"
        shared = settings_of(base)
        if shared:
            yield "\nEvery kind has these settings."
            yield from settings_table(shared)
        for kind, part in sorted(base.kinds.items()):
            yield from _entry(f"`{kind}`", part, shared)


def _entry(heading: str, owner: type[Settings], shared: list[Setting]) -> Iterator[str]:
    yield f"\n### {heading}"
    for paragraph in _paragraphs(owner):
        yield "\n" + paragraph.replace(" * ", r" \* ")  # a product, not emphasis
    yield from settings_table([each for each in settings_of(owner) if each not in shared])


def settings_table(settings: list[Setting]) -> Iterator[str]:
    if settings:
        yield "\n| Setting | Default | Meaning |\n|---|---|---|"
    for name, default, meaning in settings:
        yield f"| `{name}` | {default and f'`{default}`'} | {meaning} |"


def _overview(tables: Entries) -> Iterator[str]:
    for family, base in families().items():
        yield family
        for kind, part in sorted(base.kinds.items()):
            prose = " ".join(Docstring.of(part).paragraphs)
            first_sentence = prose.split(". ")[0].rstrip(".").replace("`", "")
            yield f"  {kind:<16} {textwrap.shorten(first_sentence, _WIDTH)}"
    yield f"tables: {', '.join(tables)}"
    yield "\nFor settings and defaults: islands list NAME"


def _details(tables: Entries, name: str) -> Iterator[str]:
    """`name` is a family, a kind or a table."""
    entries: dict[str, type[Settings]] = {}
    for family, base in families().items():
        entries |= {f"{family} {kind}": part for kind, part in base.kinds.items()}
    entries |= tables
    names = {word for title in entries for word in title.split()}
    if name not in names:
        raise unknown("name", name, names)
    for title, settings in entries.items():
        if name in title.split():
            yield title
            yield from (_wrapped(paragraph, "  ") for paragraph in _paragraphs(settings))
            for key, default, meaning in settings_of(settings):
                shown = f"{key} = {default}" if default else key
                yield _wrapped(f"{shown}: {meaning}", "    ")
            yield ""


def _wrapped(text: str, indent: str) -> str:
    return textwrap.indent(textwrap.fill(text, _WIDTH, subsequent_indent=indent[2:]), indent)


def _paragraphs(owner: type[Settings]) -> list[str]:
    """With the spaces that it fits, unless it fits them all."""
    paragraphs = Docstring.of(owner).paragraphs
    fits = getattr(owner, "fits", None)
    if fits is None or fits >= EVERY_NATURE:
        return paragraphs
    return [*paragraphs, f"Spaces: {', '.join(sorted(fits))}."]


def _default_text(field: dataclasses.Field) -> str:
    default = default_of(field)
    if default is None or default is dataclasses.MISSING:
        return ""
    return json.dumps(_short_form(default))


def _short_form(default: Any) -> Any:
    """A part is shown by its kind, also where it is the only entry of a list."""
    if isinstance(default, list | tuple) and len(default) == 1 and isinstance(default[0], Part):
        default = default[0]
    value = plain(default)
    return value.get("kind", {}) if isinstance(value, dict) else value
