"""What stands before Gradio's server: only the routes that the app needs are let through."""

import re

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from grounding.core.errors import SetupError
from grounding.core.files import CACHE, writing_to
from grounding.ui.storage import Storage

PAGE = r"|config|theme\.css|favicon\.ico|robots\.txt|manifest\.json|(assets|static|svelte)/.+"
READING = r"info|openapi\.json|startup-events|file=.+|upload_progress|queue/data|heartbeat/[^/]+|call/(v2/)?\w+/\w+"
ASKING = r"upload|queue/join|cancel|reset|run/predict|call/(v2/)?\w+"
ROUTES = {
    "GET": re.compile(rf"/({PAGE}|gradio_api/({READING}))/?"),
    "HEAD": re.compile(r"/|/gradio_api/file=.+"),
    "POST": re.compile(rf"/gradio_api/({ASKING})/?"),
}


def is_served(method: str, path: str) -> bool:
    return method in ROUTES and bool(ROUTES[method].fullmatch(path))


class Gate:
    def __init__(self, app: ASGIApp, storage: Storage) -> None:
        self.app, self.storage = app, storage

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        path = scope["path"].removeprefix(scope.get("root_path", "")) or "/"
        if not is_served(scope.get("method", ""), path):
            return await PlainTextResponse("Not found", 404)(scope, receive, send)
        if path.rstrip("/") != "/gradio_api/upload":
            return await self.app(scope, receive, send)
        try:
            self.storage.prepare()
            with writing_to(CACHE):
                await self.app(scope, receive, send)
        except SetupError as error:
            await PlainTextResponse(str(error), 507)(scope, receive, send)
