"""One of several options, which may be of any kind."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Sized
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from islands.arrays import Floats
from islands.catalogue import Given, plain
from islands.errors import InputError
from islands.spaces.base import Space
from islands.spaces.bounds import CATEGORY, bounds_table
from islands.spaces.options import Label, as_json, from_toml, is_plain_data, spelled, to_toml

_MOST_OPTIONS = 100_000  # each is written out in the config


def _not_too_many(options: object) -> object:
    if isinstance(options, Sized) and len(options) > _MOST_OPTIONS:
        raise InputError(f"a choice has at most {_MOST_OPTIONS:,} options. Try an Integer.")
    return options


def _as_option(given: object) -> object:
    """The same object, but for a NumPy scalar and the spelled form of a config."""
    if isinstance(given, np.number | np.bool | np.str_):
        return given.item()
    option = from_toml(given)
    if isinstance(option, Label) and option is not given:
        raise InputError(
            f"the option {option} is a Python object, of which a file holds only the label. "
            "Give it again from Python, as in islands.resume(path, problem=problem) "
            "or islands.AskTell.resume(path, space=space)."
        )
    return option


_Options = Annotated[
    list[Annotated[Any, AfterValidator(_as_option)]],
    Field(min_length=1),
    BeforeValidator(_not_too_many),
]


class Choice(Space, kind="choice"):
    """One of some options, as a parameter of a mixed space. A bare list means the same.

    Attributes:
        options: Of any kind, which the fitness gets as given. In TOML, `{ python = "(8, 8)" }`
            spells what TOML lacks.
    """

    nature = "mixed"
    usual_setup = "discrete"
    keeps_arrays = True

    options: Given[_Options, Iterable[Any]]

    @cached_property
    def bounds(self) -> Floats:
        return bounds_table(1, 0, len(self.options) - 1, CATEGORY)

    def check(self) -> None:
        super().check()
        _ = self._saved_options  # now, since a fitness may change an object that it is given

    @cached_property
    def objects(self) -> dict[int, Any]:
        """The options that are not plain data, by their numbers."""
        numbered = enumerate(self.options)
        return {number: option for number, option in numbered if not is_plain_data(option)}

    @cached_property
    def _saved_options(self) -> list[Any]:
        """Objects that look alike, such as two lambdas, are told apart by their numbers."""
        saved = [to_toml(option) for option in self.options]
        labels = {number: spelled(option) for number, option in self.objects.items()}
        uses = Counter(labels.values())
        for number, label in labels.items():
            if uses[label] > 1:
                saved[number] = to_toml(Label(f"{label} #{number}"))
        return saved

    def to_config(self) -> dict[str, Any]:
        others = {
            name: plain(value)
            for name, value in self.field_values().items()
            if name != "options" and value is not None
        }
        return self.config_header() | {"options": list(self._saved_options)} | others

    def code(self) -> dict[str, Any]:
        """With the objects, since a label does not show what one does."""
        objects = {str(number): option for number, option in self.objects.items()}
        return super().code() | ({"options": objects} if objects else {})

    def number_of(self, value: Any) -> int:
        """The place among the options of a value that a user gives, or that a file gave back."""
        for number, option in enumerate(self.options):
            if option is value:
                return number

        # A copy. Python holds 1, 1.0 and True equal, but their spellings differ.
        value = from_toml(value.item() if isinstance(value, np.generic) else value)
        spelling = repr(to_toml(value))
        if spelling in self._number_by_spelling:
            return self._number_by_spelling[spelling]

        matches = [number for number, option in enumerate(self.options) if _is_like(option, value)]
        if len(matches) != 1:
            options = ", ".join(map(spelled, self.options))
            cause = "could be several" if matches else "is none"
            raise InputError(f"{spelled(value):.80} {cause} of the options {options:.200}")
        return matches[0]

    def number_in_cell(self, cell: Any) -> int:
        """The same for a table's cell, in which any option may have become text."""
        if not isinstance(cell, str):
            return self.number_of(cell)
        # An export puts an apostrophe before text that a spreadsheet would run.
        for text in (cell, cell.removeprefix("'")):
            if repr(text) in self._number_by_spelling:
                return self.number_of(text)
        # A spreadsheet shouts its flags, and may have a decimal comma.
        for spelling in (cell, cell.capitalize(), cell.replace(",", ".")):
            with contextlib.suppress(InputError):
                return self.number_of({"python": spelling})
        return self.number_of(cell)  # a label, or else an error that lists the options

    @cached_property
    def _number_by_spelling(self) -> dict[str, int]:
        return {repr(saved): number for number, saved in enumerate(self._saved_options)}


def _is_like(option: Any, value: Any) -> bool:
    """After a trip through JSON or a table, a tuple may be a list, and 1 may be 1.0."""
    if is_plain_data(option):
        return is_plain_data(value) and as_json(option) == as_json(value)
    if isinstance(value, str):
        return value == spelled(option)
    if isinstance(option, np.ndarray):
        return np.array_equal(option, value)
    return (option == value) is True  # some objects answer with an array
