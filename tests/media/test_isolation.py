import os
import time

import psutil
import pytest

from grounding.core import limits
from grounding.core.errors import GroundingError
from grounding.media import isolation


def own_process_forever():
    while True:
        yield os.getpid()


def test_a_crash_costs_one_request():
    with pytest.raises(GroundingError, match="crashed"):
        isolation.call(os._exit, 139)
    assert isolation.call(abs, -1) == 1


def test_a_hang_costs_one_request(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(limits, "DECODER_PATIENCE_S", 0.2)
        with pytest.raises(GroundingError, match="stuck"):
            isolation.call(time.sleep, 600)
    assert isolation.call(abs, -1) == 1


def test_an_abandoned_stream_ends_its_process():
    stream = isolation.stream(own_process_forever)
    worker = next(stream)
    stream.close()
    assert not psutil.pid_exists(worker)


def own_priority():
    yield os.getpid(), psutil.Process().nice()


def test_background_work_gives_way_and_its_process_is_not_kept():
    [(worker, priority)] = isolation.stream(own_priority, background=True)
    assert priority == isolation.LOW_PRIORITY
    assert not psutil.pid_exists(worker)


def test_a_healthy_process_is_used_again():
    assert isolation.call(os.getpid) == isolation.call(os.getpid) != os.getpid()
