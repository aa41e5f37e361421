"""FNIR by head pose and by lighting, for the advice on mounting a camera.

    python tools/measure_conditions.py FACES

FACES holds headpose/ and yale/. Everyone in a set is enrolled from their one plain, frontal photo.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import click
import research_data

from accessd.core.events import Reason
from accessd.evaluation.rig import Rig
from accessd.recognition.matcher import Matcher


@click.command(help=__doc__)
@click.argument("faces", type=click.Path(exists=True, path_type=Path))
def main(faces: Path) -> None:
    measure(faces, "headpose", "series1", poses)
    measure(
        faces,
        "yale",
        "noglasses",
        lambda stem: [stem if "light" in stem else "expression, glasses"],
    )


def poses(stem: str) -> list[str]:
    tilt, pan = map(int, re.findall(r"[+-]\d+", stem))
    return [f"pan {abs(pan):2}"] + ([f"tilt {tilt:+3}, pan to 30"] if abs(pan) <= 30 else [])


def measure(
    faces: Path, name: str, enrol_from: str, conditions: Callable[[str], list[str]]
) -> None:
    rig = Rig.built_in()
    face_set, matcher = (
        research_data.read(faces, name, rig.engine),
        Matcher(rig.engine.calibration, rig.settings.stranger_rate),
    )
    crowd, results = face_set.crowd, defaultdict[str, Counter[Reason]](Counter)
    is_enrolled = [photo.file.stem.startswith(enrol_from) for photo in face_set.photos]
    matcher.gallery.put_all(crowd.owner[is_enrolled].tolist(), crowd.enrolments[is_enrolled, None])
    for photo, owner, probe in zip(face_set.photos, crowd.owner, crowd.probes, strict=True):
        if owner in crowd.owner[is_enrolled] and not photo.file.stem.startswith(enrol_from):
            evidence = matcher.match([probe])
            mistaken = evidence.person_key not in (owner, None)
            reason = photo.reading.flaw or (
                Reason.DIFFERENT_PERSON if mistaken else evidence.reason
            )
            for condition in conditions(photo.file.stem):
                results[condition][reason] += 1
    print(f"{name}, {len(matcher.gallery)} enrolled")
    for condition, reasons in sorted(results.items()):
        total = reasons.total()
        del reasons[Reason.RECOGNISED]
        why = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
        print(f"  {condition}: {reasons.total() / total:.0%} of {total}  {why}")


if __name__ == "__main__":
    main()
