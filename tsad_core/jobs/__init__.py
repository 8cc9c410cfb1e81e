"""Long work in worker processes: a queue of jobs that outlive the server, and a pool for many tasks at once."""

lazy from tsad_core.jobs.pool import run_tasks
lazy from tsad_core.jobs.queue import Job, JobQueue

__all__ = ["Job", "JobQueue", "run_tasks"]
