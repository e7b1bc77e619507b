"""A problem whose fitness is an external program."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Sequence
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from islands.arrays import Array
from islands.catalogue import File, Given, PathName, Whole, setting
from islands.errors import EvaluationError, InputError, RunError
from islands.problems.user import answers, printed
from islands.problems.user.answers import Answer, NoAnswer, is_penalty
from islands.problems.user.base import UserProblem
from islands.problems.user.templates import Template
from islands.problems.user.workspace import Workspace, abandoned_workspace, new_workspace
from islands.search.details import numbered
from islands.search.measurements import Measurements
from islands.search.scores import FITNESS, VIOLATION, blank_scores
from islands.spaces import Space
from islands.spaces.options import as_json, is_plain_data, spelled
from islands.system import signals
from islands.usercode.code import locate
from islands.usercode.digests import file_digest

_SEED_LIMIT = 2**31  # a seed must fit the `int` of any language
_SHELL_SIGNAL_OFFSET = 128  # a shell whose child dies of signal n exits with 128 + n


def _with_full_paths(command: object) -> list[str]:
    """The program runs in another folder, where relative paths would lead nowhere."""
    if not isinstance(command, list | tuple):
        raise InputError(
            'should be a list of arguments, such as ["python", "simulate.py"]; no shell reads it'
        )
    return [
        str(locate(argument) if _is_path(argument, place) else argument)
        for place, argument in enumerate(command)
    ]


def _is_path(argument: object, place: int) -> bool:
    if not isinstance(argument, str):
        return isinstance(argument, Path)
    if argument.startswith(("./", "../")):
        return True
    is_program_or_script = place < 2
    return is_program_or_script and os.path.isfile(locate(argument))


def _is_full_path_of(name: str, argument: str) -> bool:
    return os.path.isabs(argument) and argument.endswith(os.sep + name)


def _inside_the_folder(name: object) -> str:
    if isinstance(name, str | os.PathLike) and "\0" not in str(name):
        path = Path(name)
        if path.parts and not path.is_absolute() and ".." not in path.parts:
            return str(path)
    raise InputError(f"should be a file in the evaluation's folder, such as out.txt, got {name!r}")


_Command = Annotated[list[str], BeforeValidator(_with_full_paths), Field(min_length=1)]
_Inside = Annotated[str, BeforeValidator(_inside_the_folder)]


class Program(UserProblem, kind="program", implied_by="command"):
    """Your own program, which runs once for each genome in a folder of its own.

    The genome comes on standard input and in genome.json. The last line of standard output holds
    the fitness, then any constraints and equalities. Or it is a JSON object of "fitness",
    "constraints", "equalities" and any outputs.

    Attributes:
        command: The program and its arguments, as a list.
        space: The genomes that it takes.
        files: Those that are copied into the folder.
        constraints: How many values follow the fitness, which must all be 0 or less.
        equalities: How many follow those, which must be 0.
        templates: Files that are copied with the genome in place of {{width}}, {{genome[0]}} and
            the like.
        result: A file that is read instead of standard output.
        keep_failed: A folder into which that of a failed evaluation is moved.
    """

    starts_programs = True

    command: Given[_Command, Sequence[PathName]]
    space: Given[Space] = field()  # without it, the base's property would be its default
    files: Given[list[File] | None, Sequence[PathName]] = setting(None)
    constraints: Whole = 0
    equalities: Whole = field(default=0, kw_only=True)
    templates: Given[list[File] | None, Sequence[PathName]] = field(
        default=setting(None), kw_only=True
    )
    result: Given[_Inside | None, PathName] = field(default=setting(None), kw_only=True)
    keep_failed: Given[File | None, PathName] = field(default=setting(None), kw_only=True)

    def check(self) -> None:
        super().check()
        if self.result:  # an old one beside the config must not draw the program's output to it
            command = [
                self.result if _is_full_path_of(self.result, argument) else argument
                for argument in self.command
            ]
            object.__setattr__(self, "command", command)

    def load(self) -> None:
        super().load()
        if not shutil.which(self.command[0]):
            raise InputError(f"{self.command[0]} is not a program that can be run", "command")
        for path in self.files or ():
            if not os.path.exists(path):
                raise InputError(f"there is no {path}", "files")
        self._check_options()
        _ = self._templates
        if self.keep_failed:
            self._check_keeping(self.keep_failed)
        try:
            _ = self._files_digest
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}", "files") from None

    def _check_options(self) -> None:
        for genome in self.space.examples():
            for name, value in genome.items() if isinstance(genome, dict) else ():
                if not is_plain_data(value) and not isinstance(value, np.ndarray):
                    raise InputError(
                        f"the option {spelled(value)} is a Python object, which a program cannot "
                        "be given. Make it text or a number.",
                        f"space.parameters.{name}",
                    )

    def _check_keeping(self, folder: Path) -> None:
        """The folder is not made until something fails."""
        if self._copied_folder_with(folder):
            raise InputError(f"{folder} lies among the `files`, which are copied", "keep_failed")
        nearest = next(filter(os.path.exists, [folder, *folder.parents]))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"{nearest} is not a folder that can be written", "keep_failed")

    def _copied_folder_with(self, path: Path) -> Path | None:
        return next(filter(path.is_relative_to, self.files or ()), None)

    @cached_property
    def _templates(self) -> dict[Path, Template]:
        """By where each goes in an evaluation's folder. One among the `files` keeps its place."""
        if not self.templates:
            return {}
        sample, *others = [
            self._template_values(as_json(genome), seed=0) for genome in self.space.examples()
        ]
        templates: dict[Path, Template] = {}
        for path in self.templates:
            place = path.relative_to((self._copied_folder_with(path) or path).parent)
            if place in templates:
                raise InputError(f"two of them would be {place}", "templates")
            try:
                templates[place] = Template(path, sample, others)
            except OSError as error:
                raise InputError(f"cannot read {path}: {error.strerror}", "templates") from None
            except InputError as error:
                raise error.under("templates") from None
        return templates

    def _template_values(self, genome: Any, seed: int | None) -> dict[str, Any]:
        values: dict[str, Any] = {"genome": _flat(genome)}
        if self.noisy:
            values["seed"] = secrets.randbelow(_SEED_LIMIT) if seed is None else seed
        return values | genome if isinstance(genome, dict) else values

    def code(self) -> dict[str, Any]:
        """With the arguments, so that a fingerprint covers each one that names a file."""
        arguments = {str(place): argument for place, argument in enumerate(self.command)}
        return super().code() | {"command": arguments}

    def arrays(self) -> dict[str, Array]:
        return {"files": self._files_digest}

    @cached_property
    def _files_digest(self) -> Array:
        """Of the files and templates, and of the names that they have in an evaluation's folder."""
        lines = []
        for path in self.files or ():
            for file in filter(Path.is_file, [path, *path.rglob("*")]):
                name = file.relative_to(path.parent)
                lines.append(os.fsencode(f"{file_digest(file)} {name}"))
        for place, template in self._templates.items():
            content = hashlib.sha256(template.content).hexdigest()
            lines.append(os.fsencode(f"template {content} {place}"))
        digest = hashlib.sha256(b"\n".join(sorted(lines))).digest()
        return np.frombuffer(digest, np.uint8)

    def _measure(self, genomes: Array, seeds: Array | None) -> Measurements:
        scores = blank_scores(len(genomes), len(self.signs))
        details = []
        for row, genome in enumerate(self.presented(genomes)):
            seed = None if seeds is None else int(seeds[row]) % _SEED_LIMIT
            answer = self._answer(as_json(genome), seed)
            scores[row, FITNESS:] = answer.objectives
            scores[row, VIOLATION] = answer.violation(self.tolerance)
            details.append(answer.details())
        return Measurements.of(scores, details)

    def remains(self, scratch: Path) -> str:
        workspace = abandoned_workspace(scratch)
        return workspace.postmortem(self.keep_failed) if workspace else ""

    def _answer(self, genome: Any, seed: int | None) -> Answer:
        with new_workspace() as workspace:
            self._fill(workspace.folder, genome, seed)
            status = self._run(workspace, genome, seed)
            try:
                answer = self._answer_from(workspace, status)
            except EvaluationError as error:
                by_signal = _was_stopped(status)
                is_blameless = by_signal and signals.stop_requested()
                details = workspace.postmortem(None if is_blameless else self.keep_failed)
                message = f"{self.command[0]} {error} on the genome {genome}\n{details}"
                raise EvaluationError(message.strip(), by_signal) from None
            violation = answer.violation(self.tolerance)
            has_failed = np.isnan([violation, *answer.objectives]).any() and not violation > 0
            if has_failed:  # though it stops nothing
                workspace.postmortem(self.keep_failed)
            return answer

    def _fill(self, folder: Path, genome: Any, seed: int | None) -> None:
        for path in self.files or ():
            if path.is_dir():
                shutil.copytree(path, folder / path.name)
            else:
                shutil.copy2(path, folder / path.name)
        (folder / "genome.json").write_text(json.dumps(genome))
        if self.result:  # or one from a run by hand, copied with its folder, would be read
            (folder / self.result).unlink(missing_ok=True)
        values = self._template_values(genome, seed)
        for place, template in self._templates.items():
            template.write(folder / place, values)

    def _run(self, workspace: Workspace, genome: Any, seed: int | None) -> int:
        filled = {str(each.path): f"./{place}" for place, each in self._templates.items()}
        command = [filled.get(argument, argument) for argument in self.command]
        environment = dict(os.environ)
        if seed is not None:
            environment["ISLANDS_SEED"] = str(seed)
        return workspace.run(command, " ".join(map(str, _flat(genome))) + "\n", environment)

    def _answer_from(self, workspace: Workspace, status: int) -> Answer:
        """It raises an `EvaluationError` that says only what the program did wrong."""
        if status:
            raise EvaluationError(f"exited with status {status}")
        path = workspace.folder / self.result if self.result else workspace.stdout
        try:
            found = printed.last_object(path)
            return (
                self._from_numbers(printed.tail(path)) if found is None else self._from_json(found)
            )
        except OSError as error:
            raise EvaluationError(f"left no {self.result} to read ({error.strerror})") from None

    def _from_json(self, found: dict[str, Any]) -> Answer:
        try:
            answer = answers.read("it", found, self.objectives)
        except NoAnswer:
            raise EvaluationError("gave null in place of a number") from None
        except (RunError, InputError) as error:  # as when it prints a log of its own, or an error
            raise EvaluationError(f"gave JSON that is no answer ({error})") from None
        is_whole = answer.violation(self.tolerance) == 0 and np.isfinite(answer.objectives).all()
        for key in ("constraints", "equalities"):
            promised = getattr(self, key)
            _, given = getattr(answer, key)
            if is_whole and promised not in (0, len(given)):
                raise EvaluationError(f"gave {len(given)} {key} in place of {promised}")
        return answer

    def _from_numbers(self, text: str) -> Answer:
        objectives = len(self.signs)
        limits = self.constraints + self.equalities
        wanted = objectives + limits
        line = printed.last_line(text)
        numbers = printed.numbers_in(text) if self.result else []  # perhaps one to a line
        if len(numbers) != wanted:
            numbers = printed.numbers_in(line)
        if wanted > 1 and is_penalty(numbers):
            amount = np.nan if np.isnan(numbers[0]) else np.inf
            numbers = self.objectives.worst(numbers[0]) + [amount] * limits
        if len(numbers) != wanted:
            raise EvaluationError(
                f"should end {self.result or 'its output'} with a line of {wanted} number(s), "
                f"or a JSON object, but printed {line!r:.80}"
            )
        constraints = numbers[objectives : objectives + self.constraints]
        equalities = numbers[objectives + self.constraints :]
        return Answer(
            objectives=numbers[:objectives],
            constraints=(numbered(self.constraints), constraints),
            equalities=(numbered(self.equalities), equalities),
        )


def _flat(genome: list[Any] | dict[str, Any]) -> list[Any]:
    """Every value in order. A parameter may have several."""
    values = genome.values() if isinstance(genome, dict) else genome
    flat = []
    for value in values:
        flat += _flat(value) if isinstance(value, list | dict) else [value]
    return flat


def _was_stopped(status: int) -> bool:
    """Whether a signal to stop ended the program, or the child of a shell script."""
    return -status in signals.STOP_SIGNALS or status - _SHELL_SIGNAL_OFFSET in signals.STOP_SIGNALS
