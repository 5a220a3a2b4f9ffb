"""What the pipeline may ask of a real-time stream."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from tecast_service.archives.base import Download


@dataclass(frozen=True)
class StreamFile:
    path: str
    size: int = 0  # In bytes, where the host's files have a usual one.
    grows: bool = True
    delay: timedelta = timedelta(0)  # It is not worth asking for until this long after its hour.
    stamp: str | None = None  # If known without asking: changes when the file does.


class Stream(ABC):
    name: str
    is_local = False  # Then asking it costs nothing.

    @property
    def bytes_received(self) -> int:
        """So far in this process, listings included."""
        return 0

    def opened(self) -> "Stream":
        """The stream to ask in this tick."""
        return self

    def files_of_day(self, day: date) -> list[StreamFile]:
        return [StreamFile(day.isoformat())]

    def files_of_hour(self, hour: datetime) -> list[StreamFile]:
        """The files that may hold this hour's map, the best first."""
        return self.files_of_day(hour.date())

    @abstractmethod
    def fetch(self, file: StreamFile, stamp: str | None) -> Download | None:
        """The file, or None if it is unchanged since the download that gave `stamp`."""
