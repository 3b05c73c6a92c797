"""Which columns of a class list hold which kind of ID, and the names."""

import re
from dataclasses import dataclass

from fitgrade.autograder.assignment.table import Table, heading

# Headings as `heading` spells them. Within a kind, the earlier is preferred.
_HEADINGS = {
    "login": """sisloginid username login loginid loginname netid unikey uniqname andrewid eid
        githubusername account user anmeldename benutzername nomdutilisateur nombredeusuario
        usuario gebruikersnaam nomeutente nomedeusuario""",
    "number": """sisuserid studentid studentnumber studentno studentnr studentnum idnumber
        orgdefinedid sid userid uid id ids studentids identifier matriculationnumber
        matrikelnummer matrikelnr idnummer studentnummer numerodidentification numeroetudiant
        numerodeid matricula matricola matricule rollnumber rollno registrationnumber""",
    "email": """email emailaddress emails mail emailadresse emailadres adressedecourriel courriel
        direcciondecorreo correo correoelectronico""",
    "first": "firstname givenname givennames forename first vorname prenom nombre nome voornaam",
    "last": """lastname surname familyname last nachname nomdefamille nom apellidos apellido
        cognome sobrenome achternaam""",
    "name": """fullname name studentname displayname vollstandigername nomcomplet nombrecompleto
        nomecompleto volledigenaam naam names student students""",
    "lms": "lmsid canvasid canvasuserid brightspaceid",
    "role": "role roles",
    "group": "group groups groupname team teamname gruppe groupe grupo gruppo groep",
}
_KINDS = {kind: names.split() for kind, names in _HEADINGS.items()}
_KNOWN = {name for names in _KINDS.values() for name in names}
_PARTICIPANT = re.compile(r"(\D{3,}?)(\d+)")  # Participant 5512, Teilnehmer/in5512


@dataclass(frozen=True)
class Columns:
    header: int  # the index of the header row
    lms: str  # "canvas" or "moodle" if the table has that system's own IDs, else ""
    ids: list[tuple[str, int]]  # kind (login, number, email or lms) and column, the best first
    names: list[int]  # the full name, or first and last
    role: int | None
    group: int | None


def find_columns(table: Table) -> Columns | None:
    """None if no row looks like a header."""
    header = _find_header(table)
    if header is None:
        return None
    cells = [heading(cell) for cell in table.rows[header]]
    rows = list(table.below(header).values())
    at = {kind: [cells.index(n) for n in names if n in cells] for kind, names in _KINDS.items()}
    lms = ""
    if "id" in cells and {"sisloginid", "sisuserid", "section"} & set(cells) and _canvas(cells):
        lms, at["lms"] = "canvas", [cells.index("id")]
    elif (column := _participants(table, cells, rows)) is not None:
        lms, at["lms"] = "moodle", [column]
        if not at["name"] and "status" not in cells[column + 1]:  # blind marking hides the names
            at["name"] = [column + 1]
    at["number"] = [column for column in at["number"] if column not in at["lms"]]

    def values(column: int) -> list[str]:
        return [row[column] for row in rows if row[column]]

    if not at["email"]:  # in any language, but only one such column can be the student's own
        found = [c for c in range(len(cells)) if _addresses(values(c)) and cells[c] not in _KNOWN]
        own = lms == "moodle" or not (at["login"] or at["number"])
        at["email"] = found if own and len(found) == 1 else []
    # A column called Student holds IDs when another holds the names, or no other holds IDs.
    if at["name"] and not lms and not any(" " in value for value in values(at["name"][-1])):
        has_ids = at["login"] or at["number"] or at["email"]
        if not has_ids or (len(at["name"]) > 1 and cells[at["name"][-1]].startswith("student")):
            at["login"].append(at["name"].pop())
    names = at["first"][:1] + at["last"][:1]
    if len(names) < 2 and at["name"]:  # in Vorname;Name, the second is the family name
        names = at["first"][:1] * (cells[at["name"][0]] == "name") + at["name"][:1]
    ids = [(kind, column) for kind in ("login", "number", "email", "lms") for column in at[kind]]
    role, group = (next(iter(at[kind]), None) for kind in ("role", "group"))
    return Columns(header, lms, ids, names, role, group)


def _find_header(table: Table) -> int | None:
    """A title such as `Students` may sit above the header, so two known headings beat one."""
    header = table.find_header(lambda cells: len(_KNOWN.intersection(cells)) > 1)
    if header is not None:
        return header
    header = table.find_header(lambda cells: sum(map(bool, cells)) > 5)
    if header is not None:  # a Moodle worksheet in a language that we do not know
        cells = [heading(cell) for cell in table.rows[header]]
        if _participants(table, cells, list(table.below(header).values())) is not None:
            return header
    return table.find_header(lambda cells: not _KNOWN.isdisjoint(cells))


def _canvas(cells: list[str]) -> bool:
    before = cells[: cells.index("id")]
    return "sisloginid" in cells or "sisuserid" in cells or before[-1:] == ["student"]


def _participants(table: Table, cells: list[str], rows: list[list[str]]) -> int | None:
    """The Identifier column of a Moodle worksheet: the first, with one word before each number."""
    column = next(i for i, cell in enumerate(cells) if cell)
    matches = [_PARTICIPANT.fullmatch(row[column]) for row in rows]
    prefixes = {heading(match[1]) if match else None for match in matches}
    if len(prefixes) != 1 or None in prefixes:
        return None
    if prefixes == {"participant"}:
        return column
    has_maximum = any(
        table.number(rows[0][c]) and len({row[c] for row in rows}) == 1 for c in range(len(cells))
    )
    has_dates = any(cell.lstrip("' ") == "-" or ":" in cell for row in rows for cell in row)
    return column if len(cells) > 5 and has_maximum and has_dates else None


def _addresses(values: list[str]) -> bool:
    return bool(values) and all(re.fullmatch(r"[^@\s]+@[^@\s]+", value) for value in values)
