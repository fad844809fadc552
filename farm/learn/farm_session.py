"""Listening to one of the farm's own browser sessions."""

import threading

from farm.client import Client
from farm.errors import FarmError, InputError
from farm.learn.lesson import Lesson
from farm.model import steps
from farm.model.session import Heard, Hearing


class FarmSession:
    def __init__(self, name: str, lesson: Lesson, lock: threading.Lock) -> None:
        self._lesson, self._lock = lesson, lock
        self._session = Client().session(name)
        self._session.heard(0)
        marker = self._session.do(steps.Get(what="url"))
        if not marker.ok:
            raise InputError(marker.error)
        self._id, self._last = marker.session, marker.number - 1

    def listen(self) -> None:
        while not self._lesson.ended:
            self._poll(wait=2)

    def catch_up(self, last: bool) -> None:
        if not self._lesson.ended:
            self._poll(wait=0)

    def _poll(self, wait: float) -> None:
        try:
            hearing, why = self._session.heard(self._last, wait), "the session ended"
        except FarmError:
            hearing, why = Hearing(session=self._id, ended=True), "the farm could not be reached"
        with self._lock:
            if self._lesson.ended:
                return
            if hearing.ended or hearing.session != self._id:
                self._lesson.end(f"{why}, and whatever came later is missing")
                return
            # The other thread may have been given the same commands.
            for heard in hearing.commands:
                if heard.number > self._last:
                    self._learn(heard)

    def _learn(self, heard: Heard) -> None:
        if missed := heard.number - self._last - 1:
            self._lesson.gap(f"{missed} commands were not heard")
        self._last = heard.number
        self._lesson.see_tabs(heard.tab, heard.tabs)
        if heard.snapshot:
            self._lesson.see_snapshot(heard.snapshot)
        self._lesson.add(heard.step, heard.ok, heard.output, heard.password)
