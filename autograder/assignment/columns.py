"""Which columns of a class list hold which kind of ID, and the names."""

import re
from collections import Counter
from dataclasses import dataclass

from fitgrade.autograder.table import Table, heading, words

# Headings as `heading` spells them. Within a kind, the earlier is preferred.
_HEADINGS = {
    "login": """sisloginid username login loginid loginname netid unikey uniqname andrewid eid
        githubusername account user anmeldename benutzername nomdutilisateur nombredeusuario
        usuario gebruikersnaam nomeutente nomedeusuario""",
    "number": """sisuserid studentid studentnumber studentno studentnr studentnum idnumber
        orgdefinedid sid userid uid id ids studentids identifier matriculationnumber
        matrikelnummer matrikelnr idnummer studentnummer numerodidentification numeroetudiant
        numerodeid matricula matricola matricule rollnumber rollno registrationnumber
        studentidnumber""",
    "email": """email emailaddress emails mail emailadresse emailadres adressedecourriel courriel
        direcciondecorreo correo correoelectronico studentemail studentemailaddress
        universityemail schoolemail""",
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
DATE_HEADING = re.compile(r"([^(（]+)[(（]\D+[)）]\s*$")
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
    values = [[row[column] for row in rows if row[column]] for column in range(len(cells))]
    at = {kind: [cells.index(n) for n in names if n in cells] for kind, names in _KINDS.items()}
    unknown = [column for column, cell in enumerate(cells) if cell not in _KNOWN]
    lms = ""
    if "id" in cells and _is_canvas(cells, rows):
        lms, at["lms"] = "canvas", [cells.index("id")]
    elif (column := _participants(table, header)) is not None:
        lms, at["lms"] = "moodle", [column]
        if not at["name"] and "grade" not in cells and "status" not in cells[column + 1 :][:1]:
            at["name"] = [c for c in unknown if c == column + 1]  # unless blind marking hides it
    at["number"] = [column for column in at["number"] if column not in at["lms"]]
    if not (at["login"] or at["number"] or lms):  # a school's own word, as in Campus ID
        named = [c for c in unknown if words(table.rows[header][c])[-1:] in (["id"], ["number"])]
        at["number"] = _only([c for c in named if _are_ids(values[c]) and "phone" not in cells[c]])
    if not at["email"] and (lms == "moodle" or not (at["login"] or at["number"])):
        at["email"] = _only([c for c in unknown if _are_addresses(values[c])])
    # A column called Student holds IDs when another holds the names, or no other holds IDs.
    if at["name"] and not lms and _are_ids(values[at["name"][-1]]):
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
    if header is not None and _participants(table, header) is not None:
        return header  # a Moodle worksheet in a language that we do not know
    return table.find_header(lambda cells: not _KNOWN.isdisjoint(cells))


def _is_canvas(cells: list[str], rows: list[list[str]]) -> bool:
    has_points = any("pointspossible" in map(heading, row) for row in rows[:3])
    return has_points or "sisloginid" in cells or "sisuserid" in cells


def _participants(table: Table, header: int) -> int | None:
    """The Identifier column of a Moodle worksheet, which has one word before each number."""
    cells = [heading(cell) for cell in table.rows[header]]
    first = next(column for column, cell in enumerate(cells) if cell)
    column = cells.index("identifier") if "identifier" in cells else first
    matches = (_PARTICIPANT.fullmatch(row[column]) for row in table.below(header).values())
    prefixes = {heading(match[1]) for match in matches if match}
    # In every language there are Last modified (submission) and Last modified (grade).
    dates = Counter(found[1] for cell in table.rows[header] if (found := DATE_HEADING.match(cell)))
    is_worksheet = len(prefixes) == 1 and len(cells) > 5 and 2 in dates.values()
    return column if is_worksheet or prefixes == {"participant"} else None


def _only(columns: list[int]) -> list[int]:
    return columns if len(columns) == 1 else []


def _are_ids(values: list[str]) -> bool:
    return len(set(values)) > len(values) / 2 and not any(" " in value for value in values)


def _are_addresses(values: list[str]) -> bool:
    return bool(values) and all(re.fullmatch(r"[^@\s]+@[^@\s]+", value) for value in values)
