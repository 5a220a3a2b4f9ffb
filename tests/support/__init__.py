import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def program(name, *more_places):
    places = (shutil.which(name, path=place) for place in (None, *map(str, more_places)))
    return next(filter(None, places), None) or pytest.skip(f"needs {name}")
