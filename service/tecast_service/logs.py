"""Structured logs for the long-running commands: JSON lines, or text on a terminal."""

import logging
import sys

import structlog
from structlog.typing import Processor


def configure_logs(style: str) -> None:
    renderers: list[Processor] = [
        structlog.processors.format_exc_info,
        structlog.processors.JSONRenderer(),
    ]
    if style == "text" or (style == "auto" and sys.stderr.isatty()):
        # The default formatter prints local variables, which may hold credentials.
        plain = structlog.dev.plain_traceback
        renderers = [
            structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty(), exception_formatter=plain)
        ]
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[
                structlog.stdlib.add_log_level,
                structlog.stdlib.ExtraAdder(["source", "day", "product", "run_id"]),
                structlog.processors.TimeStamper("iso", utc=True),
            ],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *renderers],
        )
    )
    logging.basicConfig(handlers=[handler], force=True)
    for name in ("tecast", "tecast_service", "uvicorn.error"):
        logging.getLogger(name).setLevel(logging.INFO)
    # A tick that outlasts its interval is normal during a backfill.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
