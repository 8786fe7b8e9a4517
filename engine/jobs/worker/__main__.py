"""The worker process. It answers a job with any number of {"progress", "step"}, and then a `Result` or {"error"}."""

from ...processes.parent import Parent
from ..job import Job, cause_of


def serve() -> None:
    parent = Parent()

    def report_progress(share: float, step: str) -> None:
        parent.reply({"progress": share, "step": step})

    for fields in parent.requests():
        try:
            from .work import work  # Here, a library that cannot load becomes an answer like any other error.

            parent.reply(work(Job.from_fields(fields), report_progress))
        except Exception as error:  # Were the process to die of it, the GPU would get the blame.
            parent.reply({"error": cause_of(error)})


if __name__ == "__main__":
    serve()
