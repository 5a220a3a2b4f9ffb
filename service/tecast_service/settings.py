"""Every setting, as a TECAST_* variable."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import URL

from tecast.errors import InputError

SIMULATED = "simulated"  # As an archive, index feed or stream, this names the built-in simulator.


def _split(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


Listed = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TECAST_", env_ignore_empty=True)

    archive: Listed = Field([], repr=False)
    indices: str | None = Field(None, repr=False)
    realtime: str | None = Field(None, repr=False)
    notify: SecretStr | None = None
    data_dir: Path = Path("data")
    database_url: SecretStr | None = None
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    device: Annotated[Literal["auto", "cuda", "cpu"], BeforeValidator(str.lower)] = "auto"
    log_format: Literal["auto", "json", "text"] = "auto"

    earthdata_token: SecretStr | None = None
    earthdata_user: SecretStr | None = None
    earthdata_password: SecretStr | None = None
    earthdata_url: str = "https://urs.earthdata.nasa.gov"
    cddis_url: str = "https://cddis.nasa.gov/archive/gnss/products/ionex"
    aiub_url: str = "https://www.aiub.unibe.ch/download"
    glotec_url: str = "https://services.swpc.noaa.gov/products/glotec"
    index_feeds: Listed = [
        "https://celestrak.org/SpaceData/SW-Last5Years.csv",
        "https://kp.gfz.de/app/files/Kp_ap_Ap_SN_F107_nowcast.txt",
    ]

    grafana_db_password: SecretStr | None = None
    tick_seconds: float = Field(60, gt=0, le=3600)
    timeout_seconds: float = Field(20, gt=0, le=600)

    @property
    def database(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return sqlite_url(self.sqlite_file)

    @property
    def sqlite_file(self) -> Path:
        return self.data_dir / "tecast.db"


def sqlite_url(file: Path) -> str:
    return URL.create("sqlite", database=str(file)).render_as_string()


def load_settings(**options: Any) -> Settings:
    """The environment, overridden by those options that were given."""
    try:
        return Settings(
            **{name: value for name, value in options.items() if value not in (None, [])}
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"TECAST_{str(first['loc'][0]).upper()}: {first['msg']}") from None
