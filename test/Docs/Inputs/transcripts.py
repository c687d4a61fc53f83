"""Commands with their output, in which a line `...` stands for any lines."""

import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher

GAP = "..."


@dataclass
class Step:
    typed: list[str]  # As in the page, with prompts.
    command: str
    output: list[str] = field(default_factory=list)


def read_steps(lines, prompt):
    """A shell command goes on after a backslash, and a Python one in lines that start `... `."""
    steps = []
    for line in lines:
        last = steps[-1] if steps and not steps[-1].output else None
        if last and prompt == "$ " and last.command.endswith("\\"):
            last.typed.append(line)
            last.command += "\n" + line
        elif last and prompt == ">>> " and line.startswith("... "):
            last.typed.append(line)
            last.command += "\n" + line[4:]
        elif line.startswith(prompt):
            steps.append(Step([line], line[len(prompt) :]))
        elif steps:
            steps[-1].output.append(line.rstrip())
        else:
            raise ValueError(f"the block does not start with '{prompt}'")
    return steps


def trim(lines):
    return "\n".join(line.rstrip() for line in lines).rstrip("\n").splitlines()


def matches(shown, actual):
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == GAP else re.escape(line) + "\n" for line in trim(shown)
    )
    return re.fullmatch(pattern, "".join(line + "\n" for line in trim(actual))) is not None


def _likeness(shown, actual):
    """Lines that differ only in their figures are most alike."""
    forms = (re.sub(r" *[\d.]+", "0", "\n".join(lines)) for lines in (shown, actual))
    return SequenceMatcher(None, *forms, autojunk=False).ratio()


def refresh(shown, actual):
    """`actual`, cut down in the way that `shown` is."""
    parts = [[]]
    gaps = [line for line in shown if line.strip() == GAP]
    for line in trim(shown):
        if line.strip() == GAP:
            parts.append([])
        else:
            parts[-1].append(line)
    rest = trim(actual)
    if not gaps or sum(map(len, parts)) > len(rest):
        return rest
    first, *middle, last = parts
    lines, tail = rest[: len(first)], rest[len(rest) - len(last) :]
    rest = rest[len(first) : len(rest) - len(last)]
    for number, part in enumerate(middle):
        places = range(len(rest) - sum(map(len, middle[number:])) + 1)
        windows = [rest[place : place + len(part)] for place in places]
        likeness = [_likeness(part, window) for window in windows]
        place = likeness.index(max(likeness))
        lines += [gaps[number], *windows[place]]
        rest = rest[place + len(part) :]
    return [*lines, gaps[-1], *tail]
