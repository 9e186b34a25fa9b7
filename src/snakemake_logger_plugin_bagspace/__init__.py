"""A logger plugin that passes Snakemake's progress to the bagspace command that started it.

Snakemake finds a plugin by the name of its top-level package, so this cannot be within `bagspace`.
"""

from logging import LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent


class LogHandler(LogHandlerBase):
    """Sends the events "started" and "progress". Snakemake's own log is written as usual."""

    writes_to_stream = writes_to_file = needs_rulegraph = False
    has_filter = has_formatter = False

    def emit(self, record: LogRecord) -> None:
        # Every Snakemake in this environment imports the plugin, and most never use it.
        from bagspace.study.run.messages import send_event

        fields = vars(record)
        if fields.get("event") == LogEvent.WORKFLOW_STARTED:
            send_event("started")
        elif fields.get("event") == LogEvent.PROGRESS:
            send_event("progress", fields["done"], fields["total"])
