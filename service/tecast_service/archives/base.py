"""What the pipeline may ask of an archive or an index feed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from tecast.errors import TecastError
from tecast.maps.products import CODE_NAMES, ArchiveName, Product


@dataclass(frozen=True)
class Offer:
    """A file worth asking for. Archives that make the same offer stand in for each other."""

    day: date
    key: str
    product: Product | None = None  # Of CODE. None for whatever the file turns out to be.
    stamp: str | None = None  # If known without asking: changes when the file does.
    names: ArchiveName | None = None  # For another centre's product.


@dataclass(frozen=True)
class Download:
    name: str
    content: bytes
    stamp: str | None  # Sent back next time, to learn whether anything has changed.
    modified_at: datetime | None = None  # If the host says.


class AbsentError(TecastError):
    """The source answered, and does not have the file."""


class SourceError(TecastError):
    """The source gave no answer to rely on."""


class TransientError(SourceError):
    """Worth trying again in a moment."""


class BrokenOffError(TransientError):
    """A download began, and did not end."""


class BadBodyError(SourceError):
    """A download was too large, too slow, or could not be decoded."""


class UnavailableError(TransientError):
    """The whole source is out, not just this file."""

    def __init__(self, message: str, retry_after: timedelta | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class UnreachableError(UnavailableError):
    """No connection was made, so the host has not seen the request."""


class NoNetworkError(UnreachableError):
    """The cause seems to lie with this machine, and not with the host."""


class ForbiddenError(SourceError):
    """The host has blocked this client."""


class LoginError(SourceError):
    """Asking again soon would only get the account locked."""


class Archive(ABC):
    name: str
    is_local = False  # Then listing it shows that it works.
    credentials_expire_at: datetime | None = None

    def newest_day(self, today: date) -> date | None:
        """The newest observed day that the archive may have. Called before `offers`."""
        return today - timedelta(1)

    def offers(self, day: date) -> list[Offer]:
        return [Offer(day, product.value, product) for product in CODE_NAMES]

    @abstractmethod
    def fetch(self, offer: Offer, stamp: str | None) -> Download | None:
        """The file, or None if it is unchanged since the download that gave `stamp`."""


class IndexFeed(ABC):
    name: str
    is_local = False  # Then asking it costs nothing.
    is_nowcast = False  # Then it is small, and gains a Kp value every three hours.

    @abstractmethod
    def fetch(self, stamp: str | None, /) -> Download | None:
        """The table, or None if it is unchanged."""

    def fetch_record(self) -> Download | None:
        """The table of all years, if `fetch` gives only recent ones."""
        return None
