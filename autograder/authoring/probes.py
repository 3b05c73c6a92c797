"""Hand-ins whose grades are known in advance, made from a task's own definition."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from fitgrade.autograder.authoring.bundle import bundle
from fitgrade.autograder.authoring.signature import Options, supplied_kind
from fitgrade.autograder.authoring.suites import convention_name, departures
from fitgrade.autograder.authoring.task import AnyTask

Kind = Literal["valid", "empty", "mistake", "mutant"]

_SHAPED = """
def _filled(result):
    if isinstance(result, (tuple, list)) and np.ndim(result[0] if result else 0):
        return [_filled(part) for part in result]
    return {filling}.reshape(np.shape(result))
"""


@dataclass(frozen=True)
class Probe:
    kind: Kind
    label: str  # for a mistake, the name that it must get
    source: str


def valid(task: AnyTask, options: Options) -> Iterator[Probe]:
    for function in task.solutions or [task.function]:
        yield Probe("valid", function.__name__, bundle({task.name: function}, options))


def empty(task: AnyTask, options: Options) -> Iterator[Probe]:
    """Answers that show no work: the stub, zeros of the right shape, constants and echoes."""
    parameters = ", ".join(task.parameters)
    head = f"import numpy as np\ndef {task.name}({parameters}):\n    "
    yield Probe("empty", "the stub", head + "raise NotImplementedError")
    model = bundle({"_model": task.model}, options)
    for label, filling in {
        "zeros": "np.zeros(np.size(result))",
        "ones": "np.ones(np.size(result))",
        "0, 1, 2, ...": "np.arange(np.size(result))",
    }.items():
        source = f"{model}{_SHAPED.format(filling=filling)}{head}"
        yield Probe("empty", label, f"{source}return _filled(_model({parameters}))")
    given = [name for name, kind in task.parameters.items() if not supplied_kind(kind)]
    echoes = [
        *given,
        ", ".join(given[:2]),
        *(f"{name}[{end}]" for name in given for end in (0, -1)),
    ]
    for value in dict.fromkeys(["0", "1", "2", "3", "[0]", "[0, 1]", *echoes]):
        yield Probe("empty", f"return {value}", f"{head}return {value}")


def mistaken(task: AnyTask, options: Options) -> Iterator[Probe]:
    for mistake in task.mistakes_under(options):
        yield Probe("mistake", mistake.name, bundle({task.name: mistake.function}, options))
    for differing in departures(task, options):
        source = bundle({task.name: task.model}, {**options, **differing})
        yield Probe("mistake", convention_name(differing), source)
    for name, annotation in task.parameters.items():
        if supplied_kind(annotation) == "rng":
            parameters = ", ".join(task.parameters)
            source = (
                f"{bundle({'_model': task.model}, options)}import numpy as np\n"
                f"def {task.name}({parameters}):\n"
                f"    {name} = np.random.default_rng()\n    return _model({parameters})\n"
            )
            yield Probe("mistake", "ignores_rng", source)
