"""What only the caller knows of a session: which farm has it, and the folders that its takes go to.

A folder never travels to the farm, so nothing in a reply can choose where files are written.
"""

import tempfile
from pathlib import Path
from typing import Literal

from farm.model.base import Report


class Note(Report):
    format_version: Literal[1] = 1
    session: str = ""
    opened: bool = False
    """The caller opened it, so its name means this session even after somebody else has taken the name."""
    local: bool = False
    """It is on the embedded farm, whatever farm the settings name."""
    folders: dict[int, Path] = {}
    """By take. Stills that are taken outside a take go to folder 0."""
    fetched: dict[int, dict[str, str]] = {}
    """For each take that has been fetched, the paths of its media by id."""


class Notes:
    def __init__(self, home: Path, name: str) -> None:
        self._path = home / "sessions" / f"{name}.json"

    def read(self) -> Note:
        try:
            return Note.model_validate_json(self._path.read_bytes())
        except (OSError, ValueError):
            return Note()

    def of(self, session: str) -> Note:
        """An earlier session of this name has nothing to say about this one."""
        note = self.read()
        return note if note.session == session else Note(session=session, local=note.local)

    def write(self, note: Note) -> None:
        for folder in (self._path.parent.parent, self._path.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self._path.parent, delete=False) as file:
            file.write(note.model_dump_json().encode())
        Path(file.name).replace(self._path)
