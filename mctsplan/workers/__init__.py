"""Running tasks in other processes, on this machine or on a Dask cluster. It knows nothing of search.

`tasks.run_tasks` is the entry point. It packs the work into a `payload`, and hands the tasks to a local
`pool` or to a `cluster`. Either way each task runs in a `worker` process, whose loop is `worker_main`.
"""

from mctsplan.workers.tasks import blocks_of, run_tasks

__all__ = ["blocks_of", "run_tasks"]
