import pytest
from gradio_client import Client, handle_file
from gradio_client.utils import Status


def running_job(address, media, sentence="a dog"):
    """Waits for the client to hear that its call has begun. Before that, it may have no id to cancel."""
    client = address if isinstance(address, Client) else Client(address, verbose=False)
    job = client.submit(handle_file(media), sentence, api_name="/moment")
    while job.status().code != Status.PROCESSING:
        with pytest.raises(TimeoutError):
            job.result(timeout=0.05)
    return job
