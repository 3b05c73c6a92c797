"""Gradescope: the Export Submissions zip."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from fitgrade.autograder.assignment.roster import Roster
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.lms.archive import Item
from fitgrade.autograder.lms.formats import Attempt
from fitgrade.autograder.lms.people import Person

_METADATA = "submission_metadata.yml"
_MAX_METADATA_BYTES = 2**30  # it holds the autograder's output for every attempt


def attempts(items: list[Item], roster: Roster) -> list[Attempt]:
    by_name = {item.name: item for item in items}
    if _METADATA not in by_name:
        return []
    times, submitters = _read_metadata(by_name[_METADATA])
    found = []
    for entry, group in submitters.items():
        attempt = Attempt([_person(fields) for fields in group.values()], entry=entry)
        attempt.submitted = times.get(entry)
        if item := by_name.get(entry):
            attempt.files.append(("" if item.is_dir else entry, item))
        found.append(attempt)
    return found


def _person(fields: dict[str, str]) -> Person:
    ids = tuple(filter(None, (fields.get("sid"), fields.get("email"))))
    return Person("gradescope", fields.get("name", ""), ids=ids)


def _read_metadata(item: Item) -> tuple[dict[str, datetime], dict[str, dict[str, dict[str, str]]]]:
    """For each entry its time, and the fields of each submitter."""
    import yaml

    # Stray document markers occur between the entries.
    text = re.sub(rb"(?m)^(\.\.\.|---)[ \r]*$", b"", item.read(_MAX_METADATA_BYTES))
    times = {}
    submitters: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    try:
        for path, value in _scalars(text):
            match path:
                case [entry, "created_at"]:
                    with suppress(ValueError):
                        if isinstance(time := yaml.safe_load(value), datetime):
                            times[entry] = time
                case [entry, "submitters", position, field] if value not in ("", "~", "null"):
                    submitters[entry][position][field] = value
    except yaml.YAMLError as error:
        raise UserError(f"{item}: it is damaged, so export again: {error}") from error
    return times, submitters


def _scalars(text: bytes) -> Iterator[tuple[list[str], str]]:
    """Each value as text, with the keys that lead to it. Loading it all would take gigabytes."""
    import yaml

    anchors: dict[str | None, str] = {}
    path: list[str] = []  # for each open mapping its current key, and for a list the position
    counts: list[int] = []
    mappings: list[bool] = []
    for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        if isinstance(event, yaml.CollectionEndEvent):
            del path[-1], counts[-1], mappings[-1]
        if not isinstance(event, yaml.NodeEvent):
            continue
        if isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = event.value
        value = anchors.get(event.anchor, "")
        if path:
            is_key = mappings[-1] and counts[-1] % 2 == 0
            if is_key or not mappings[-1]:
                path[-1] = value.removeprefix(":") if is_key else str(counts[-1])
            counts[-1] += 1
            if not is_key and not isinstance(event, yaml.CollectionStartEvent):
                yield path, value
        if isinstance(event, yaml.CollectionStartEvent):
            path.append("")
            counts.append(0)
            mappings.append(isinstance(event, yaml.MappingStartEvent))
