"""What the app keeps, and for how long."""

import os
import shutil
import time

import pytest

from grounding.ui.storage import Storage


@pytest.fixture
def storage(tmp_path):
    return Storage(tmp_path / "app")


def written(*paths):
    for path in paths:
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(b"12345")
        time.sleep(0.02)  # a file system's clock is coarse
    return paths


def test_sweeping_bounds_age_and_size_and_keeps_the_examples(storage):
    old, new, _ = written(
        storage.served / "a" / "old", storage.features / "new", storage.example_features / "ab" / "c.arrays"
    )
    storage.sweep(most_bytes=7)
    assert (old.exists(), new.exists()) == (False, True)
    storage.sweep(keep_s=0)
    assert not list(storage.served.iterdir())
    assert [path.name for path in storage.features.rglob("*.*")] == ["c.arrays"]
    assert not new.exists()


def test_copies_live_exactly_as_long_as_their_upload(storage):
    renewed, copy, other = written(*(storage.served / name for name in ("a/up.mp4", "a/made/still.jpg", "b/up.mp4")))
    limit = time.time()
    time.sleep(0.1)
    _, late_copy = written(renewed, storage.served / "b" / "made" / "still.jpg")
    storage.sweep(keep_s=time.time() - limit)
    assert [path.exists() for path in (renewed, copy, other, late_copy)] == [True, True, False, False]


def test_a_file_that_cannot_be_deleted_does_not_save_the_others(storage, monkeypatch):
    paths, unlink = written(*(storage.features / name for name in ("a", "stuck", "c"))), os.unlink
    monkeypatch.setattr(os, "unlink", lambda path, **how: unlink("/" if path == paths[1] else path, **how))
    storage.sweep(keep_s=0)
    assert [path.exists() for path in paths] == [False, True, False]


def test_a_start_deletes_what_was_left_unless_another_app_is_using_it(storage, monkeypatch):
    upload, _ = written(storage.served / "a" / "up.mp4", storage.running / "1-of-an-earlier-boot")
    with monkeypatch.context() as other_app:
        other_app.setattr(os, "getpid", os.getppid)
        Storage(storage.root).delete_what_was_left()
    assert upload.exists()
    next(storage.running.glob(f"{os.getppid()}-*")).unlink()
    storage.delete_what_was_left()
    assert not upload.exists()


def test_folders_come_back_private(storage):
    shutil.rmtree(storage.root)
    written(storage.features / "ab" / "c")
    storage.sweep()
    assert {path.stat().st_mode & 0o777 for path in (storage.root, storage.served, storage.features)} == {0o700}
