"""Gradio downloads any address that is sent in place of a file, however large, and relays others. Neither is wanted."""

from typing import NoReturn

import gradio as gr
from fastapi import HTTPException
from gradio import processing_utils, routes

MESSAGE = "This app does not fetch addresses. Upload the file itself."


async def _refuse_download(*_: object, **__: object) -> NoReturn:
    raise gr.Error(MESSAGE, print_exception=False)


async def _refuse_relay(*_: object, **__: object) -> NoReturn:
    raise HTTPException(403, MESSAGE)


def refuse_addresses() -> None:
    """Gradio has no setting for this, so a test checks that these are still the functions that it calls."""
    processing_utils.async_ssrf_protected_download = _refuse_download
    routes.secure_url_stream_response = _refuse_relay
