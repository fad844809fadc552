"""Resolve what a job leaves to the submitter's machine: `${VAR}`, and the files that it names."""

import base64
import mimetypes
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from farm.formats.documents import parse_json, parse_yaml
from farm.formats.files import decoded, read_file
from farm.formats.recorder import is_recording, recorded_job
from farm.formats.sitemap import read_sitemap_file
from farm.formats.traces import Replay, find_trace, read_trace
from farm.formats.variables import Variables
from farm.model.browser import MAX_UPLOAD_BYTES
from farm.model.job import Job
from farm.model.layers import STEPS, Keys, merged
from farm.model.problems import reported, shown, within
from farm.model.suite import Suite
from farm.model.syntax import command_keys

TYPED = ("text", "value", "body", "headers", "username", "password")
TRACE_KEYS = ("trace", "params", "allowLossy")


def load_job(keys: Mapping[str, Any], folder: Path = Path()) -> Job:
    """A job from keys that may hold `${VAR}` and paths below `folder`. Raises InputError."""
    with reported():
        return Job.model_validate(Disk(folder).job(dict(keys)))


def read_document(path: Path) -> Any:
    """A YAML or JSON file's data. Raises ValueError."""
    text = decoded(read_file(path))
    return without_editor_keys(parse_json(text) if path.suffix.lower() == ".json" else parse_yaml(text))


def without_editor_keys(data: Any) -> Any:
    """`$schema` is for editors, and `x-…` keys hold YAML anchors."""
    if not isinstance(data, dict):
        return data
    return {key: value for key, value in data.items() if not str(key).startswith(("$schema", "x-"))}


class Disk:
    """The submitter's environment, and the folder that paths start from. Methods raise ValueError."""

    def __init__(self, folder: Path, environ: Mapping[str, str] = os.environ) -> None:
        self._folder = folder
        self._environ = environ
        self._read: dict[tuple[str, Path], Any] = {}

    def suite(self, written: Keys) -> Keys:
        keys = Suite.given(written)
        for key, value in keys.items():
            with within(key):
                if key == "jobs" and isinstance(value, list):
                    keys[key] = [self._item(index, job) for index, job in enumerate(value)]
                elif key in ("defaults", "login"):
                    keys[key] = self.job(value)
                else:
                    keys[key] = Variables(self._environ).plain(value)
                if key == "sitemap" and isinstance(value, dict) and "file" in value:
                    keys[key]["entries"] = self._file(keys[key].pop("file"), read_sitemap_file)
        return keys

    def job(self, written: Any) -> Any:
        if isinstance(written, str) and "${" in written:
            written = {"url": written}
        if not isinstance(written, dict):
            return written
        if "trace" in written:
            own = self.job({key: value for key, value in written.items() if key not in TRACE_KEYS})
            with within("trace"):
                return merged(self._trace(written), own)
        variables = Variables(self._environ)
        keys = Job.given({key: value for key, value in written.items() if key != "file"})
        for key, value in keys.items():
            with within(key):
                keys[key] = self._job_value(key, value, variables)
        if variables.secrets and isinstance(keys.get("secrets", {}), dict):
            keys["secrets"] = keys.get("secrets", {}) | variables.secrets
        if "file" in written:
            with within("file"):
                return merged(self._file(variables.plain(written["file"]), self._job_file), keys)
        return keys

    def with_files(self, step: Keys) -> Keys:
        if step.get("action") != "upload" or not isinstance(files := step.get("files"), list | str):
            return step
        with within("files"):
            files = [files] if isinstance(files, str) else files
            return step | {"files": [self._file(x, _upload) if isinstance(x, str) else x for x in files]}

    def _item(self, index: int, written: Any) -> Any:
        with within(index):
            return self.job(written)

    def _job_value(self, key: str, value: Any, variables: Variables) -> Any:
        if key == "url":
            return variables.url(value)
        if key in ("headers", "basicAuth"):
            return variables.secret(value)
        if key in STEPS and isinstance(value, list):
            return [self._step(index, step, variables) for index, step in enumerate(value)]
        value = variables.plain(value)
        if key == "storageState" and isinstance(value, str):
            return self._file(value, _json)
        return value

    def _step(self, index: int, step: Any, variables: Variables) -> Any:
        with within(index):
            if isinstance(step, str) and ("${" in step or "upload" in step.lower()):
                step = command_keys(step)
            if not isinstance(step, dict):
                return step
            ways: dict[str, Callable[[Any], Any]] = dict.fromkeys(TYPED, variables.secret)
            if step.get("action") in ("wait", "expect"):
                ways = dict.fromkeys(TYPED, variables.by_name)
            ways |= {"url": variables.url, "script": variables.script, "fn": variables.script}
            ways |= dict.fromkeys(("selector", "to", "values", "cookie"), variables.by_name)
            keys = {key: ways.get(key, variables.plain)(value) for key, value in step.items()}
            if keys.get("action") == "wait" and str(keys.get("selector")).isdigit():
                keys["ms"] = keys.pop("selector")
            return self.with_files(keys)

    def _file(self, name: Any, read: Callable[[Path], Any]) -> Any:
        """Each file is read once, however many jobs name it."""
        path = self._folder / os.path.expanduser(str(name))  # noqa: PTH111 (pathlib raises for an unknown user)
        if (read.__name__, path) not in self._read:
            try:
                self._read[read.__name__, path] = read(path)
            except ValueError as error:
                # Content given where a path belongs must not be repeated.
                raise ValueError(
                    f"{shown(str(name))}: {error}" if "{" not in str(name) else "not a path"
                ) from None
        return self._read[read.__name__, path]

    def _trace(self, written: Keys) -> Keys:
        from farm.settings import load_settings

        variables, params = Variables(self._environ), written.get("params") or {}
        if not isinstance(params, dict) or any(isinstance(x, dict | list | None) for x in params.values()):
            raise ValueError("`params` gives each parameter one value, such as {species: Snowy owl}")
        path = find_trace(str(variables.plain(written["trace"])), load_settings().home, self._folder)
        replay = Replay(self._file(path.absolute(), read_trace))
        # Nobody reads a suite's warnings before it runs.
        if replay.gaps and written.get("allowLossy") is not True:
            raise ValueError(f"it is lossy. {' '.join(replay.gaps)} To run it so, add `allowLossy: true`")
        return replay.job({str(k): variables.plain(str(v)) for k, v in params.items()}, self._environ)

    def _job_file(self, path: Path) -> Keys:
        data = read_document(path)
        if not isinstance(data, dict) or data.keys() & {"file", "jobs"}:
            raise ValueError("it must be one job, or a Chrome DevTools recording")
        keys = recorded_job(data) if is_recording(data) else {"name": path.stem} | data
        return dict(Disk(path.parent, self._environ).job(keys))


def _json(path: Path) -> Any:
    return parse_json(decoded(read_file(path)))


def _upload(path: Path) -> Keys:
    return {
        "name": path.name,
        "mimeType": mimetypes.guess_type(path.name)[0],
        "base64": base64.b64encode(read_file(path, MAX_UPLOAD_BYTES)).decode(),
    }
