"""The application, and serving it."""

import os
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from urllib.parse import quote

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline

from graph_store.errors import InputError, KGExplainError
from kg_explain.server import audit_views, routes, views
from kg_explain.server.guard import Guard
from kg_explain.server.jobs import BusyError, MissingError
from kg_explain.server.messages import without_folders
from kg_explain.server.workbench import Workbench

_STATUSES = {InputError: 400, MissingError: 404, BusyError: 429}
_SERVICE_FAILED = 502


def create_app(
    workbench: Workbench, token: str | None, on_failure: Callable[[str], None] = print
) -> FastAPI:
    """The models begin to load when it starts; `on_failure` is told why they could not."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        workbench.models.load(on_failure)
        yield
        workbench.close()

    app = FastAPIOffline(
        title="kg-explain workbench",
        version=version("kg-explain"),
        summary="Explain a question, try edits to its prompt, and run question sets.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 0},
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
    )
    app.state.workbench = workbench
    app.include_router(routes.router)
    app.include_router(views.router)
    app.include_router(audit_views.router)
    app.exception_handler(KGExplainError)(_explain_error)
    app.exception_handler(RequestValidationError)(_explain_bad_request)
    app.add_middleware(Guard, token=token)
    return app


def listen(host: str, port: int) -> socket.socket:
    """Take the port now, so that a clash is reported before anything is loaded."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "no such address"
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host."
        ) from None


def address_of(listener: socket.socket, token: str | None) -> str:
    """What to open in a browser."""
    host, port = listener.getsockname()[:2]
    host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}/" + (f"?token={quote(token, safe='')}" if token else "")


def server_for(app: FastAPI) -> uvicorn.Server:
    """A quiet server. A log of requests would hold the token."""
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=2
    )
    return uvicorn.Server(config)


async def _explain_error(request: Request, error: KGExplainError) -> JSONResponse:
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), None)
    return _problem(status or _SERVICE_FAILED, without_folders(str(error)))


async def _explain_bad_request(request: Request, error: RequestValidationError) -> JSONResponse:
    # Of a union's faults the last is the most telling.
    fault = error.errors()[-1]
    names = [part for part in fault["loc"][1:] if isinstance(part, str) and "[" not in part]
    rule = {
        "string_pattern_mismatch": "it should not be blank",
        "extra_forbidden": "a request cannot set it",
    }.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    name = names[-1][:80] if names else "The body"
    return _problem(422, f"{name} cannot be used: {rule[0].lower()}{rule[1:]}.")


def _problem(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)
