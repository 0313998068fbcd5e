"""The service: the REST API and the page. It keeps no state."""

import os

from fastapi import FastAPI
from starlette.middleware.gzip import GZipMiddleware

from tfsession.web import assets, problems
from tfsession.web.middleware import Front
from tfsession.web.page import routes as page
from tfsession.web.rest import compose_route, file_routes, lookup_routes, openapi


def create_app(root_path: str | None = None) -> FastAPI:
    """Make the application. `root_path` is a proxy's prefix, whether or not it strips that."""
    if root_path is None:
        root_path = os.environ.get("TFSESSION_ROOT_PATH", "")
    prefix = f"/{root_path.strip('/')}".rstrip("/")
    modules = (compose_route, file_routes, lookup_routes, page, openapi)
    app = FastAPI(
        routes=[*(route for each in modules for route in each.router.routes), *assets.mounts()],
        exception_handlers=problems.HANDLERS,
        root_path=prefix,
        openapi_url=None,
    )
    app.add_middleware(GZipMiddleware, minimum_size=2048, compresslevel=1)
    app.add_middleware(Front, prefix=prefix)
    return app
