"""A real Dask scheduler and its workers, each a process that listens on 127.0.0.1 alone."""

import os
import subprocess
import sys
import time

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.02)
    return found


class LoopbackCluster:
    def __init__(self, folder):
        self._folder, self._processes = folder, []
        self._file = str(folder / "scheduler.json")
        self.client = None

    def start(self):
        from distributed import Client

        self._spawn("scheduler", "--port", "0")
        self.client = Client(scheduler_file=self._file, set_as_default=False, timeout=120)
        self.address = self.client.scheduler.address

    def add_worker(self, threads=1, **variables):
        """Its process, once it has joined. It has no nanny, so nothing restarts it."""
        known = self.client.nthreads().keys()
        process = self._spawn("worker", "--no-nanny", "--nthreads", str(threads), **variables)
        wait_until(lambda: self.client.nthreads().keys() - known)
        return process

    def count_tasks(self):
        return self.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    def close(self):
        if self.client:
            self.client.close()
        for process in reversed(self._processes):
            process.kill()
            process.wait()

    def _spawn(self, role, *words, **variables):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--scheduler-file", self._file]
        variables |= {"DASK_TEMPORARY_DIRECTORY": str(self._folder), "OMP_NUM_THREADS": "1"}
        variables |= {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
        with (self._folder / f"{role}{len(self._processes)}.log").open("w") as log:
            options = {"cwd": self._folder, "env": os.environ | variables, "stdout": log, "stderr": log}
            self._processes.append(subprocess.Popen([*command, *_LOOPBACK, *words], **options))
        return self._processes[-1]
