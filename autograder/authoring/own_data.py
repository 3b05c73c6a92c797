"""An instructor's own dataset, for tasks that draw their rows from it."""

from pathlib import Path

import numpy as np

from fitgrade.autograder.authoring.signature import Matrix
from fitgrade.autograder.errors import UserError, unknown
from fitgrade.autograder.table import heading, read_table


def read_columns(path: Path, *names: str) -> Matrix:
    """The named columns of a table, as numbers. Rows with an empty cell in them are left out."""
    table, wanted = read_table(path), [heading(name) for name in names]
    header = table.find_header(lambda row: set(wanted) <= set(map(heading, row)))
    if header is None:
        cells = [cell for row in table.rows[:10] for cell in row if cell]
        absent = [name for name in names if heading(name) not in map(heading, cells)] or names
        raise UserError(f"{path}: {unknown('column', absent[0], cells)}")
    columns = [[heading(cell) for cell in table.rows[header]].index(name) for name in wanted]
    rows = []
    for index, row in table.below(header).items():
        cells = [row[column].strip() for column in columns]
        if all(cell.casefold() not in ("", "na", "n/a", "nan") for cell in cells):
            numbers = [table.number(cell) for cell in cells]
            if None in numbers:
                raise table.error(index, f"'{cells[numbers.index(None)]}' is not a number")
            rows.append(numbers)
    return np.array(rows, float).reshape(-1, len(names))
