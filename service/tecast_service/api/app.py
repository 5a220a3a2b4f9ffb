"""The application: routes, the page, and the layers around them."""

from fastapi import Depends, FastAPI
from fastapi.middleware import Middleware
from fastapi.middleware.cors import CORSMiddleware
from fastapi.middleware.gzip import GZipMiddleware
from fastapi_offline import FastAPIOffline

from tecast import __version__
from tecast_service import web
from tecast_service.api.admission import Builds, Transfers
from tecast_service.api.cache import AnswerCache, Labels
from tecast_service.api.metrics import Metrics
from tecast_service.api.names import require_known_parameters
from tecast_service.api.problems import documented, handle_errors
from tecast_service.api.routes import (
    alerts,
    estimates,
    forecasts,
    operations,
    places,
    runs,
    skill,
    tree,
)
from tecast_service.api.watch import CatalogueWatch
from tecast_service.catalogue.database import Catalogue
from tecast_service.queries.estimates import Estimates
from tecast_service.settings import Settings

DESCRIPTION = """
Global maps of the ionosphere's total electron content (TEC), observed and forecast. TEC is in TECU
(10^16 electrons per square metre), angles are in degrees, and times are in UTC. Answers have an
ETag, and carry `X-Tecast-Stale`, `X-Tecast-Degraded` or `X-Tecast-Simulated` when that is so.
"""


def create_app(settings: Settings, catalogue: Catalogue) -> FastAPI:
    watch, metrics = CatalogueWatch(catalogue), Metrics()
    app = FastAPIOffline(
        title="tecast",
        version=__version__,
        description=DESCRIPTION,
        redoc_url=None,
        responses=documented(422, 503),
        dependencies=[Depends(require_known_parameters), Depends(Builds(watch), scope="function")],
        middleware=[  # From the outermost in.
            Middleware(
                CORSMiddleware,
                allow_origins=["*"],
                allow_methods=["GET", "HEAD", "POST"],
                allow_headers=["*"],
                expose_headers=["*"],
            ),
            Middleware(Transfers, metrics.requests),
            Middleware(AnswerCache, watch, operations.UNCACHED_PATHS),
            Middleware(GZipMiddleware, minimum_size=1024, compresslevel=1),
            Middleware(Labels, watch, operations.UNCACHED_PATHS),
        ],
    )
    app.state.estimates, app.state.metrics = Estimates(catalogue), metrics
    app.state.tick_seconds = settings.tick_seconds
    for routes in (estimates, places, alerts, forecasts, runs, tree, skill, operations):
        app.include_router(routes.router)
    web.mount(app)
    handle_errors(app)
    return app
