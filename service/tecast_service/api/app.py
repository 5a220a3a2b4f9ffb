"""The application: routes, the page, and the layers around them."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.middleware.cors import CORSMiddleware

from tecast_service import web
from tecast_service.api.body_limit import BodyLimit
from tecast_service.api.delivery import Delivery
from tecast_service.api.metrics import Metrics
from tecast_service.api.problems import handle_errors
from tecast_service.api.routes import forecasts, operations, places, research, skill
from tecast_service.catalogue.database import Catalogue
from tecast_service.queries.forecasts import Forecasts
from tecast_service.settings import Settings

DESCRIPTION = """
Forecasts of global maps of ionospheric total electron content. TEC is in TECU (10^16 electrons per
square metre), angles in degrees and times in UTC. Answers have an ETag, and carry `X-Tecast-Stale`,
`X-Tecast-Degraded` or `X-Tecast-Simulated` when that is so.
"""


def create_app(settings: Settings, catalogue: Catalogue) -> FastAPI:
    app = FastAPIOffline(
        title="tecast", version=version("tecast"), description=DESCRIPTION, redoc_url=None
    )
    app.state.forecasts, app.state.metrics = Forecasts(catalogue), Metrics()
    app.state.tick_seconds = settings.tick_seconds
    for routes in (forecasts, places, research, skill, operations):
        app.include_router(routes.router)
    web.mount(app)
    handle_errors(app)
    app.add_middleware(BodyLimit)
    app.add_middleware(Delivery, catalogue, app.state.metrics, operations.UNCACHED_PATHS)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=["*"],
        allow_methods=["GET", "HEAD", "POST"],
        allow_headers=["*"],
        expose_headers=["*"],
    )
    return app
