"""Reads and writes users' tables: CSV or TSV as an LMS or a spreadsheet saves them, and .xlsx."""

import csv
import io
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from fitgrade.autograder.errors import UserError

MAX_BYTES = 100 * 2**20
MAX_CELLS = 10_000_000
_SEPARATORS = "\t;,|"  # the earlier wins a tie, since commas also occur in names and numbers
_TITLE_ROWS = 30  # how far down a header is looked for
_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_FOOTNOTE = re.compile(r"[^\W\d]{2}(:|[ ,]+\d+\b)|^\d+ [^\W\d]{4}|^(\S+ +){6}|^[*#] ")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Table:
    """Every row of a file, titles and empty rows included, and the way it was written."""

    path: Path
    rows: list[list[str]]  # padded to one width
    separator: str = ","
    encoding: str = "utf-8"
    mark: str = ""  # the byte-order mark, if the file has one
    newline: str = "\r\n"
    quote_all: bool = False
    workbook: bool = False

    def find_header(self, is_header: Callable[[list[str]], bool]) -> int | None:
        """The index of the first row whose cells, as `heading` spells them, pass the test."""
        filled = (i for i, row in enumerate(self.rows) if any(map(str.strip, row)))
        for index in islice(filled, _TITLE_ROWS):
            if is_header([heading(cell) for cell in self.rows[index]]):
                return index
        return None

    def below(self, header: int) -> dict[int, list[str]]:
        """The rows under the header by index, stripped, without repeated headers or empty rows.

        Nor footnotes: a row whose one cell is prose, such as `Exported on 4 March`.
        """
        rows = {i: [cell.strip() for cell in row] for i, row in enumerate(self.rows) if i >= header}
        names = rows.pop(header, [])
        rows = {index: row for index, row in rows.items() if any(row) and row != names}
        for index in reversed(list(rows)):
            cell, *others = filter(None, rows[index])
            if others or not _FOOTNOTE.search(cell):
                break
            del rows[index]
        return rows

    def error(self, index: int, cause: str) -> UserError:
        return UserError(f"{self.path}, row {index + 1}: {cause}")

    @cached_property
    def decimal_mark(self) -> str:
        """The mark that most of the table's fractions use, else the one its separator implies."""
        fractions = (re.fullmatch(r"-?\d+([.,])\d+", c.strip()) for r in self.rows for c in r)
        marks = Counter(match[1] for match in fractions if match and not _grouped(match[0]))
        return max(marks, key=marks.__getitem__, default="," if self.separator == ";" else ".")

    def number(self, cell: str) -> float | None:
        """The number in a cell, or None if it holds none, or one as unclear as 1,000 among 2.5s."""
        text = "".join(unicodedata.normalize("NFKC", cell).split()).replace("−", "-")
        if self.decimal_mark not in text and _grouped(text):
            return None
        if "." in text and "," in text:
            text = text.replace(min(".,", key=text.rfind), "")
        text = text.replace(",", ".")
        return float(text) if _NUMBER.fullmatch(text) else None

    def write(self, rows: Iterable[Sequence[str]]) -> bytes:
        """The rows in this table's separator, quoting and encoding; a workbook's become CSV."""
        text = io.StringIO()
        quoting = csv.QUOTE_ALL if self.quote_all else csv.QUOTE_MINIMAL
        writer = csv.writer(text, delimiter=self.separator, quoting=quoting)  # type: ignore[arg-type]
        lines = []
        for row in rows:  # the writer's own CRLF makes it quote both kinds of line break
            writer.writerow(row)
            lines.append(text.getvalue().removesuffix("\r\n") + self.newline)
            text.seek(0)
            text.truncate()
        return (self.mark + "".join(lines)).encode(self.encoding, errors="replace")


def read_table(path: Path) -> Table:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    if len(data) > MAX_BYTES:
        raise UserError(f"{path}: a table may be {MAX_BYTES // 2**20} MB at most")
    if not data:
        raise UserError(f"{path}: the file is empty")
    return _read_workbook(path, data) if data.startswith(b"PK\3\4") else _read_text(path, data)


def write_csv(rows: Iterable[Sequence[object]]) -> str:
    """A CSV of our own. Numbers stay numbers, None is blank, and text never runs as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows([as_text(c) if isinstance(c, str) else c for c in r] for r in rows)
    return text.getvalue()


def as_text(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula."""
    return "'" + cell if re.match(r"'*\s*[=+\-@]", cell) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`, for a CSV of our own that comes back."""
    return cell[1:] if re.match(r"'+\s*[=+\-@]", cell) else cell


def words(text: str) -> list[str]:
    """The words of a name or heading, without case, accents or punctuation."""
    decomposed = unicodedata.normalize("NFKD", text).casefold().translate(_UNACCENTED)
    return re.findall(r"[^\W_]+", re.sub(r"[\u0300-\u036f'’]", "", decomposed))


def heading(text: str) -> str:
    """`E-mail address` and `EMAIL_ADDRESS` are both `emailaddress`."""
    return "".join(words(text))


def _grouped(text: str) -> bool:
    """Whether the one mark in this number might separate thousands."""
    return bool(re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", text))


def _read_text(path: Path, data: bytes) -> Table:
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if "\0" in text or text.startswith("%PDF"):
        raise UserError(f"{path}: this is not a table. Save it as CSV (UTF-8) or .xlsx")
    if declared := re.match(r"sep=(.)(?=[\r\n])", text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _even_rows(text[:100_000], candidate))
    spaced = f'{separator} "' in text  # typed with a space between the separator and a quote
    lines, rows = io.StringIO(text, newline=""), list[list[str]]()
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
        rows.extend(_limited(path, reader))
    except csv.Error as error:
        raise UserError(
            f"{path}, row {len(rows) + 1}: a quote is out of place ({error})"
        ) from error
    line = re.search(r"([^\r\n]+)(\r\n|\r|\n)", text)
    return Table(
        path,
        _padded(rows),
        separator,
        encoding,
        mark="\ufeff" if len(decoded.markup) < len(data) else "",
        newline=line[2] if line else "\r\n",
        quote_all=bool(line and re.fullmatch(r'("[^"]*"[^"]?)+', line[1])),
    )


def _even_rows(text: str, separator: str) -> int:
    """How many rows the separator splits into the same number of cells."""
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _read_workbook(path: Path, data: bytes) -> Table:
    """The first visible sheet that holds anything."""
    import openpyxl

    rows: list[list[str]] = []
    try:
        if sum(e.file_size for e in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES // 2**20} MB")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible" and not any(map(any, rows)):
                sheet.reset_dimensions()  # some writers state them wrongly
                cells = (["" if v is None else str(v) for v in row] for row in sheet.values)
                rows = list(_limited(path, cells))
    except UserError:
        raise
    except Exception as error:  # a damaged workbook fails in many ways
        raise UserError(f"{path}: not a readable .xlsx ({error}). Save it as CSV") from error
    return Table(path, _padded(rows), workbook=True)


def _limited(path: Path, rows: Iterable[list[str]]) -> Iterable[list[str]]:
    width = 1
    for count, row in enumerate(rows, 1):
        width = max(width, len(row))
        if width * count > MAX_CELLS:
            raise UserError(f"{path}: a table may have {MAX_CELLS:,} cells at most")
        yield row


def _padded(rows: list[list[str]]) -> list[list[str]]:
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]
