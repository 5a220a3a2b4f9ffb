"""What `/skill` answers."""

from datetime import date

from pydantic import BaseModel, Field

from tecast.verification.gains import Gain
from tecast.verification.scores import Scores

_MODE = "`live` for runs issued on their day, or `hindcast` for those made later."


class Group(BaseModel):
    """A row has the field that `by` names. Gains over C1PG and C2PG have `input` and `mode` too."""

    day: date | None = None
    hour: int | None = Field(None, description="UTC hour of the map.")
    latitude: str | None = None
    activity: str | None = Field(
        None, description="`storm` if Kp reached 5-, `quiet`, or `unknown`."
    )
    mode: str | None = Field(None, description=_MODE)
    input: str | None = Field(
        None,
        description="What the run read: `rapid` maps, `final` ones, or rapid ones that are the "
        "`middle_day` of a three-day solution. The last two have seen the day to forecast.",
    )
    truth: str | None = Field(None, description="`provisional` or `final`.")


class Source(BaseModel):
    source: str = Field(description="`model`, `c1pg`, `c2pg` or `persistence`.")
    lead_day: int
    days: int


class ScoreRow(Scores, Group, Source):
    pass


class Pairing(BaseModel):
    rival: str = Field(description="The forecast that the model is compared with.")
    start: date | None = Field(description="The first of the days that both have.")
    end: date | None
    model_rmse: float | None = Field(description="On the days that both have, TECU.")
    rival_rmse: float | None
    within_1_sigma: float | None = Field(description="Share of the truth within the model's rms.")


class GainRow(Gain, Group, Pairing):
    lead_day: int


class ServedRow(Gain, Pairing):
    """The rival is `persistence`, or `code`: C2PG until C1PG is out, against rapid input only."""

    source: str = Field(description="`model` as it served, or `daily` for the daily runs alone.")
    mode: str = Field(description=_MODE)


class UpdateRow(Gain, Pairing):
    """The rival is the `daily` run that would have served."""

    lead_hours: int = Field(description="After the newest real-time map. 0 is the analysis.")
    mode: str = Field(description=_MODE)


class Comparison(BaseModel):
    """One gain, and the scores of exactly the same runs and days."""

    description: str = Field(description="What is compared, and on which days, as a sentence.")
    gain: GainRow
    scores: list[ScoreRow]
    dates: list[date]


class Truth(BaseModel):
    centre: str
    kind: str
    days: int


class Skill(BaseModel):
    start: date | None = Field(description="The first day that has scores.")
    end: date | None
    simulated: bool
    units: str
    headline: GainRow = Field(
        description="The gain over C1PG of first runs from rapid maps: of the live ones, or of the "
        "hindcasts until a live one has been scored. `mode` says which."
    )
    comparison: Comparison | None = Field(
        description="The headline with its own table. Without one, the gain over persistence."
    )
    scores: list[ScoreRow] = Field(description="Each source on all the days that it has.")
    gains: list[GainRow] = Field(
        description="Against C1PG and C2PG, each mode and each kind of input stands apart."
    )
    as_served: list[ServedRow] = Field(
        description="At each hour, what a user who asked then was given, or would have been."
    )
    updates: list[UpdateRow]
    truth: list[Truth]
    notes: list[str]
