import numpy as np
import pytest

from accessd.recognition.background import Background
from accessd.recognition.gallery import Gallery
from accessd.store import faces
from tests.support import ORL


@pytest.fixture
def changed(site):
    """Enrolled under eigenfaces, and now set to SFace."""
    site.set(recognition={"engine": "eigenfaces"})
    for subject in ("s5", "s6"):
        site.cli("enroll", subject, *ORL[subject][:2], "--consent", "test")
    site.set(recognition={"engine": "onnx"})
    return site


def without_template(site):
    with site.desk() as desk:
        return len(faces.unembedded(desk.db, "sface"))


def test_everyone_is_embedded_from_their_crops_once(changed):
    assert without_template(changed) == 4
    assert [changed.json("reembed")[0]["faces"] for _ in range(2)] == [4, 0]
    assert [event["embedder"] for event in changed.events("engine.changed")] == ["sface"]
    matches = changed.json("identify", *(ORL[subject][5] for subject in ("s5", "s6", "s26")))
    assert [each["person"] for each in matches] == ["s5", "s6", None]


@pytest.mark.parametrize("command", [("reembed",), ("identify", ORL["s5"][0])])
def test_one_damaged_crop_means_that_nobody_is(changed, command):
    with changed.desk() as desk:
        desk.db.run("UPDATE faces SET crop = x'00' WHERE key = 4")
    assert "face of s6 is damaged" in changed.cli(*command, status=1).stderr
    assert without_template(changed) == 4
    changed.cli("people", "withdraw", "s6")
    changed.cli(*command)
    assert without_template(changed) == 0


@pytest.mark.parametrize("gone", [0, 1, 2])
def test_gallery_without_someone_still_finds_the_others(gone):
    gallery, vectors = Gallery(Background()), np.eye(3, dtype=np.float32)
    gallery.put_all([0, 1, 2], vectors[:, None])
    gallery.remove(gone)
    gallery.put(7, [vectors[gone]])
    assert gallery.search(vectors).keys.tolist() == [7 if key == gone else key for key in range(3)]
