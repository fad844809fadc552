"""`farm record`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from farm.cli import options
from farm.cli.terminal import print_json, print_line, say
from farm.errors import InputError, UnavailableError

if TYPE_CHECKING:
    from farm.model.plan import PlannedJob
    from farm.model.recording import Recording
    from farm.model.result import BatchResult


@click.command()
@click.argument("source", metavar="URL|JOB")
@options.output("the job's outputDir, else recordings")
@options.job_flags
@options.as_json
def record(source: str, output: Path | None, job_keys: dict[str, Any], as_json: bool) -> int:
    """Record one job on this machine, with no farm.

    It prints the path of each clip. A failed step or Ctrl-C still gives the clip up to that moment.
    """
    from farm.cli.details import tool_result
    from farm.cli.display import cancel_on_signal, clips, say_notices
    from farm.delivery.folder import DEFAULT_FOLDER, prepare
    from farm.settings import load_settings

    settings = load_settings()
    planned = _the_job(source, job_keys)
    folder = prepare(output or Path(planned.job.output_dir or DEFAULT_FOLDER))
    with cancel_on_signal() as cancel:
        from workers.pipeline import Pipeline, Terms

        with Pipeline(settings) as pipeline:
            terms = Terms(origin=planned.origin, cancelled=cancel.is_set)
            batch = _as_batch(planned, pipeline.record(planned.job, folder, terms).recording)
    job = batch.jobs[0]
    result = tool_result(job, job.url)
    say_notices(batch)
    say(result["text"], "error" if job.error else None)
    if as_json:
        print_json(batch.model_dump(mode="json") | result)
    else:
        for step in job.steps:
            if step.output:
                say(f"{step.label}: {step.output}")
        for clip in clips(batch.jobs):
            print_line(clip.path or "")
    if job.error and job.error.code == "unsupported":
        return UnavailableError.exit_code
    return 0 if batch.passed else 1


def _the_job(source: str, job_keys: dict[str, Any]) -> "PlannedJob":
    from farm.client import Client
    from farm.model.plan import plan

    planned = plan(Client.read(source, **job_keys))
    if len(planned.jobs) != 1 or planned.sitemaps or planned.login:
        raise InputError(
            f"{source} is more than one job, and `farm record` takes one. Use `farm run` for it."
        )
    for warning in planned.warnings:
        say(warning, "warning")
    return planned.jobs[0]


def _as_batch(planned: "PlannedJob", recording: "Recording") -> "BatchResult":
    from farm.model.result import BatchResult, JobResult

    cancelled = recording.error is not None and recording.error.code == "cancelled"
    job = JobResult(
        **dict(recording),
        id="local",
        name=planned.name,
        url=planned.job.url,
        device=planned.job.device,
        state="cancelled" if cancelled else "failed" if recording.error else "succeeded",
        attempts=1,
    )
    return BatchResult(batch="local", state="cancelled" if cancelled else "finished", jobs=[job])
