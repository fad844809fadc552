"""The faults. Each strikes a busy farm, lasts its time, and puts back what an operator's tools would."""

import contextlib
import random
import shutil
import signal
import time
from collections.abc import Callable

import psutil

from benchmarks.chaos.processes import command_line, send
from benchmarks.chaos.rig import Machine, Rig, within

RERUN_SECONDS = 30


class Faults:
    def __init__(self, rig: Rig, dice: random.Random, outage: float) -> None:
        self._rig, self._dice, self._outage = rig, dice, outage

    def kill_browser(self) -> None:
        _, slot, _ = self._aim()
        whole = self._dice.random() < 0.5
        for process in slot.children(recursive=True):
            line = command_line(process)
            if "--remote-debugging-pipe" in line and "--type=" not in line and "farm-browser" not in line:
                send([process, *(process.children(recursive=True) if whole else ())], signal.SIGKILL)

    def kill_slot(self) -> None:
        _, slot, job = self._aim()
        slot.kill()
        self._await_reruns("kill_slot", time.time(), [job])

    def kill_worker(self) -> None:
        """Its main process only."""
        machine, _, _ = self._aim()
        self._replace("kill_worker", machine, machine.family()[:1])

    def kill_machine(self) -> None:
        """Every process of a worker at once, and nothing takes its place until its jobs run again."""
        machine, _, _ = self._aim()
        self._replace("kill_machine", machine, machine.family())

    def kill_server(self) -> None:
        rig = self._rig
        rig.server.kill()
        time.sleep(self._dice.uniform(0, 3))
        rig.server.start()

    def freeze(self) -> None:
        """Past the lease."""
        self._freeze("freeze", self._rig.farm.settings.lease_seconds + 5)

    def stall(self) -> None:
        """Past a step's time limit, and yet within the lease."""
        self._freeze(None, self._rig.farm.settings.lease_seconds - 3)

    def sigterm(self) -> None:
        machine, _, job = self._aim()
        if code := machine.terminate():
            self._rig.problems.append(f"a worker exited {code} on SIGTERM")
        if not self._rig.state.archive.result(job):
            self._rig.problems.append(f"{job} was not finished by the worker that got SIGTERM")
        machine.start()

    def restart_redis(self) -> None:
        self._without_redis(lambda: None)

    def wipe_redis(self) -> None:
        self._without_redis(lambda: shutil.rmtree(self._rig.redis.folder / "appendonlydir"))

    def delete_messages(self) -> None:
        for _ in range(20):
            self._rig.redis.client.delete(*map(self._rig.farm.key, ("queue", "queue#9")))
            time.sleep(0.2)

    def fill_redis(self) -> None:
        """With a worker that starts meanwhile."""
        client = self._rig.redis.client
        limit = client.info("memory")["used_memory"] + 2**20
        client.config_set("maxmemory", limit)
        client.eval("redis.call('DEL', KEYS[1]) redis.call('SETRANGE', KEYS[1], 2^23, 'x')", 1, "ballast")
        machine = self._dice.choice(self._rig.machines)
        machine.terminate()
        machine.start()
        if not within(120, lambda: not self._rig.unfinished()):
            self._rig.problems.append("a full Redis did not drain")
        time.sleep(2)
        client.delete("ballast")
        client.config_set("maxmemory", 0)

    def stop_store(self) -> None:
        self._aim()
        self._rig.s3.stop()
        time.sleep(self._outage)
        self._rig.s3.start()

    def fill_scratch(self) -> None:
        """One of its slots dies meanwhile, so that a new one has to start on the full disk."""
        machine, slot, _ = self._aim()
        ballast = machine.scratch / "ballast"
        with ballast.open("wb", buffering=0) as file:
            for tick in range(150):
                with contextlib.suppress(OSError):
                    while file.write(bytes(2**20)):
                        pass
                if tick == 50:
                    send([slot], signal.SIGKILL)
                time.sleep(0.1)
        ballast.unlink()

    def poison_slot(self) -> None:
        self._poison(lambda machine, slot: slot.kill())

    def poison_machine(self) -> None:
        """As when a page takes a container past its memory limit, and the kernel kills all of it."""

        def strike(machine: Machine, slot: psutil.Process) -> None:
            send(machine.family(), signal.SIGKILL)
            machine.worker.process.wait()
            machine.start()

        self._poison(strike)

    def _aim(self) -> tuple[Machine, psutil.Process, str]:
        """A slot that has just loaded a good page, or is up to a second further on."""
        rig, pause = self._rig, self._dice.choice([0.1, 0.3, 0.6, 1])
        while True:
            if not rig.unfinished() and rig.submitted():
                rig.submit(["looks"])
            for machine in rig.machines:
                for slot, job in machine.running().items():
                    page = rig.accepted.get(job)
                    if (
                        page
                        and page.kind in ("looks", "suite", "clicks", "pays")
                        and rig.shop.loads[page.number]
                    ):
                        time.sleep(max(0, rig.shop.loads[page.number][-1] + pause - time.time()))
                        if machine.running().get(slot) == job:
                            return machine, slot, job
                        pause /= 2
            time.sleep(0.05)

    def _replace(self, fault: str, machine: Machine, victims: list[psutil.Process]) -> None:
        jobs = list(machine.running().values())
        send(victims, signal.SIGKILL)
        machine.worker.process.wait()
        self._await_reruns(fault, time.time(), jobs)
        machine.start()

    def _freeze(self, fault: str | None, seconds: float) -> None:
        machine, _, _ = self._aim()
        family, began = machine.family(), time.time()
        send(family, signal.SIGSTOP)
        jobs = list(machine.running().values())
        self._rig.woken.update(jobs)
        if fault:
            self._await_reruns(fault, began, jobs)
        time.sleep(max(0, began + seconds - time.time()))
        send(family, signal.SIGCONT)

    def _without_redis(self, meanwhile: Callable[[], None]) -> None:
        self._aim()
        self._rig.redis.stop()
        meanwhile()
        time.sleep(self._dice.uniform(3, 8))
        self._rig.redis.start()

    def _poison(self, strike: Callable[[Machine, psutil.Process], None]) -> None:
        rig = self._rig
        rig.submit(["poison"])
        page, struck = rig.shop.pages[-1], 0
        within(90, rig.submitted)
        (job,) = (job for job, each in rig.accepted.items() if each == page)
        loads = rig.shop.loads[page.number]
        while (
            within(90, lambda seen=struck: len(loads) > seen or job not in rig.unfinished())
            and len(loads) > struck
        ):
            struck = len(loads)
            for machine in rig.machines:
                for slot in [slot for slot, its in machine.running().items() if its == job]:
                    strike(machine, slot)

    def _await_reruns(self, fault: str, at: float, jobs: list[str]) -> None:
        """The next fault waits, so that the time is this one's alone."""
        rig = self._rig
        rig.reruns.append((fault, at, jobs))

        def seen_to(job: str) -> bool:
            page = rig.accepted.get(job)
            return bool(
                page and (job not in rig.unfinished() or max(rig.shop.loads[page.number], default=0) > at)
            )

        within(RERUN_SECONDS + 5, lambda: all(map(seen_to, jobs)))


NAMES = [name for name in vars(Faults) if not name.startswith("_")]
