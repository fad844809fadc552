"""The log of a worker or server: a line for each event, on stderr. It never holds a job's content."""

import json
import logging
import traceback
from datetime import UTC, datetime

from farm.settings import Settings

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "data"}


class Lines(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": time, "level": record.levelname.lower(), "event": record.getMessage()}
        fields = {
            name: value for name, value in vars(record).items() if name not in _STANDARD and value is not None
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's text may quote what a job typed, so only its kind and its place are told.
            frames = traceback.extract_tb(error.__traceback__)
            fields["exception"] = type(error).__name__
            fields["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        if self._as_json:
            return json.dumps({**head, "logger": record.name, "pid": record.process, **fields}, default=str)
        pairs = (f"{name}={json.dumps(value, default=str)}" for name, value in fields.items())
        return " ".join([*head.values(), *pairs])


def configure(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Lines(settings.log_format == "json"))
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    # Libraries log URLs, headers and keys below the level of a warning.
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.captureWarnings(True)
    for name in ("farm", "workers"):
        logging.getLogger(name).setLevel(level)
