"""What stands before Gradio's server: it serves the scripts, and lets only the needed routes through."""

import re
from pathlib import Path

from starlette.responses import FileResponse, PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from grounding.core.errors import SetupError
from grounding.core.files import CACHE, writing_to
from grounding.ui.storage import Storage

STATIC = Path(__file__).with_name("static")
SCRIPTS = {f"/workbench/{file.relative_to(STATIC).as_posix()}": file for file in STATIC.rglob("*.*")}
PAGE = r"|config|theme\.css|favicon\.ico|robots\.txt|manifest\.json|(assets|static|svelte)/.+"
READING = r"info|openapi\.json|startup-events|file=.+|upload_progress|queue/data|heartbeat/[^/]+|call/(v2/)?\w+/\w+"
ASKING = r"upload|queue/join|cancel|reset|call/(v2/)?\w+"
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
        if scope.get("method") == "GET" and (script := SCRIPTS.get(path)):
            # Checked at every load, so that an upgrade never mixes old modules with new.
            return await FileResponse(script, headers={"cache-control": "no-cache"})(scope, receive, send)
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
