"""Opening the catalogue that a command's options and the environment name."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from sqlalchemy.exc import DBAPIError

from tecast_service.catalogue.database import Catalogue, CatalogueError, describe_failure
from tecast_service.settings import Settings, load_settings


@contextmanager
def open_catalogue(
    *, must_exist: bool = False, **options: Any
) -> Iterator[tuple[Settings, Catalogue]]:
    settings = load_settings(**options)
    if must_exist and not settings.database_url and not settings.sqlite_file.exists():
        raise CatalogueError(
            f"{settings.data_dir}: holds no catalogue; run `tecast serve` or `tecast backfill` "
            "first, or give --data-dir"
        )
    try:
        with closing(Catalogue(settings.database)) as catalogue:
            yield settings, catalogue
    except DBAPIError as error:
        raise CatalogueError(describe_failure(error)) from None
