from typing import Annotated

from fastapi import APIRouter, Query, Response

from tecast.errors import InputError
from tecast_service.api import answers
from tecast_service.api.parameters import AnyCase, FirstDay, Format, LastDay, Store
from tecast_service.api.problems import documented
from tecast_service.catalogue.scores import Grouping
from tecast_service.queries.skill import SkillTable, skill, skill_csv
from tecast_service.scoreboard.schema import Skill

router = APIRouter(
    tags=["skill"], responses=documented(422, 503) | answers.documented_as(answers.CSV)
)


@router.get("/skill", response_model=Skill)
def scoreboard(
    store: Store,
    start: FirstDay = None,
    end: LastDay = None,
    by: Annotated[Grouping | None, AnyCase, Query(description="Splits the rows.")] = None,
    style: Format = "json",
    table: Annotated[
        SkillTable | None, Query(description="Which one the CSV holds. By default the scores.")
    ] = None,
) -> Response:
    """The model beside C1PG, C2PG and persistence; by default over every scored day."""
    if table and style != "csv":
        raise InputError("table chooses what the CSV holds, so it needs format=csv")
    with store.catalogue.read() as session:
        report = skill(session, start, end, by)
    if style == "csv":
        return Response(skill_csv(report, table or "scores", by), media_type=answers.CSV)
    return Response(report.model_dump_json(exclude_unset=True), media_type="application/json")
