"""`reembed`: everyone's templates for a new engine, made before the door changes to it."""

from accessd.admin.desk import Desk
from accessd.core.events import Detail, EventType
from accessd.recognition import templates
from accessd.recognition.engine import open_engine
from accessd.store import faces
from accessd.trials.survey import Progress, quietly


def reembed(desk: Desk, progress: Progress = quietly) -> tuple[str, int]:
    """The embedder's name, and the number of faces that it had not seen."""
    desk.check_editable()
    db, engine = desk.db, open_engine(desk.settings, desk.db)
    embedder = engine.embedder
    keys = faces.unembedded(db, embedder.name)
    vectors = templates.embed_crops(
        db, keys, engine.detector, embedder, lambda keys: progress(keys, "Embedding")
    )
    if vectors:
        with db.transaction():
            templates.save_all(db, vectors, embedder)
            detail: Detail = {"embedder": embedder.name, "faces": len(vectors)}
            desk.record(EventType.ENGINE_CHANGED, None, detail)
    return embedder.name, len(vectors)
