"""`reconstruct` and `fit-scan` both run a batch into an output folder. This is what they share."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from ..errors import HeraError
from ..files import digest
from ..inputs.discovery import Survey
from ..inputs.suffixes import is_video
from ..jobs.batch.lock import locked
from ..jobs.batch.output_folder import OutputFolder
from ..jobs.batch.pools import ClusterPool, LocalPool, Pool
from ..jobs.batch.results import DAMAGED_FILE_NAME
from ..jobs.batch.run import Batch
from ..jobs.job import Job
from ..outputs.finish import Finish
from ..outputs.formats import BLENDER_FORMATS, HEAD_FORMAT
from ..outputs.hrtf.settings import AVERAGE_WIDTH_MM, HeadSettings
from ..parallel import usable_cores
from .host import Host

_MOST_JOBS = 256


def add_output(parser: argparse.ArgumentParser, formats: Sequence[str], default: str) -> None:
    add = parser.add_argument
    add("-o", "--output", required=True, type=Path, metavar="OUT", help="the folder for the results")
    add("--format", default=default, help=f"any of {','.join(formats)}; the last two need Blender (default: {default})")
    add("--texture-size", type=int, default=Finish.texture_size, metavar="PX", help="0 for none (default: %(default)s)")
    add("--head-width", type=float, metavar="MM", help=f"for {HEAD_FORMAT} (default: {AVERAGE_WIDTH_MM:g})")
    add("--head", type=Path, metavar="MESH", help=f"a scan of the head, for {HEAD_FORMAT} (default: an average head)")
    add("--jobs", type=int, metavar="N", help="worker processes (default: one for each core)")


def chosen_formats(arguments: argparse.Namespace, known: Sequence[str], host: Host) -> tuple[str, ...]:
    """Parse `--format`. Each format comes once, in the order given."""
    wanted = tuple(dict.fromkeys(name.strip().lower() for name in arguments.format.split(",")))
    for name in wanted:
        if name in BLENDER_FORMATS and name not in host.formats:
            raise HeraError(f"The {name} format needs Blender: blender -b -c hera {arguments.command} ...")
        if name not in known:
            raise HeraError(f"There is no format {name!r}. Choose from {', '.join(known)}.")
    return wanted


def chosen_head(arguments: argparse.Namespace, formats: Sequence[str]) -> HeadSettings:
    scan: Path | None = arguments.head
    if (scan or arguments.head_width is not None) and HEAD_FORMAT not in formats:
        raise HeraError(f"--head and --head-width are only for --format {HEAD_FORMAT}.")
    if scan is None:
        return HeadSettings(arguments.head_width)
    if not scan.is_file():
        raise HeraError(f"The head's scan, {scan}, is not a file.")
    return HeadSettings(arguments.head_width, str(scan.absolute()), digest(scan))


def run_batch(
    job: Job,
    survey: Survey,
    arguments: argparse.Namespace,
    host: Host,
    scheduler: str | None = None,
    groups: list[list[Path]] | None = None,
) -> int:
    """Do `job` for each group of the survey's files, or else for each file. Return the exit code."""
    if arguments.jobs is not None and not 1 <= arguments.jobs <= _MOST_JOBS:
        raise HeraError(f"--jobs is from 1 to {_MOST_JOBS}, not {arguments.jobs}.")
    groups = groups or [[file] for file in survey.files]
    workers = min(arguments.jobs or usable_cores(), len(groups))
    with closing(ClusterPool(scheduler) if scheduler else LocalPool(workers)) as pool:
        devices_at_start = _load_networks(pool, job)
        with locked(arguments.output):
            _say(f"Running on {_in_words(devices_at_start)}.")
            host_formats = {name: host.formats[name] for name in job.formats if name in host.formats}
            batch = Batch(survey.files, groups, job, _opened(arguments.output), host_formats)
            try:
                batch.run(pool)
                summaries = batch.output.sum_up()
            except (OSError, KeyboardInterrupt) as error:
                _say(f"Stopped. {error} The same command will carry on from here.")
                if isinstance(error, KeyboardInterrupt):
                    raise
                return 1

    for sentence in survey.left_out_in_words():
        _say(sentence)
    for usual_name, name in summaries.items():
        if name != usual_name:
            _say(f"{usual_name} was changed, or is open in another program. The new one is {name}.")
    _say(f"{_tally(batch, devices_at_start)} The results are in {arguments.output}.")
    return 0 if batch.statuses["ok"] == len(survey.files) else 1


def _opened(folder: Path) -> OutputFolder:
    output = OutputFolder(folder)
    if count := output.results.damaged_count:
        _say(f"Damaged rows: {count}. They were moved to {DAMAGED_FILE_NAME}, and do not count as done.")
    return output


def _tally(batch: Batch, devices_at_start: set[str]) -> str:
    devices = _in_words(batch.devices or devices_at_start)
    doubtful = f", {batch.doubtful_count} of them doubtful" if batch.doubtful_count else ""
    kind = "input" if any(is_video(source.name) for source in batch.names) else batch.job.kind
    return f"{batch.statuses['ok']} of {len(batch.names)} {kind}s gave an ear on {devices}{doubtful}."


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def _load_networks(pool: Pool, job: Job) -> set[str]:
    """Give each worker the job without inputs, and return the devices that they run on.

    Wrong weights or a missing GPU thus end the command before it writes anything, and are blamed on no input.
    """
    waits = [pool.submit(job) for _ in range(pool.size)]
    return {wait().device for wait in waits}


def _in_words(devices: Iterable[str]) -> str:
    return "the " + " and the ".join(sorted(devices))
