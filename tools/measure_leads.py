"""How often a search by photo has the right person among its leads, and gives a stranger one.

python tools/measure_leads.py FACES [--enrolled N]
"""

import random
from collections import defaultdict
from pathlib import Path

import click

from accessd.admin.investigation import MAX_LEADS
from accessd.config.settings import RecognitionSettings
from accessd.evaluation.rig import Rig
from accessd.recognition.matcher import Matcher
from accessd.trials.survey import survey
from accessd.vision.albums import read_album

GALLERIES, STRANGERS = 20, 500


@click.command(help=__doc__)
@click.argument("faces", type=click.Path(exists=True, path_type=Path))
@click.option("--enrolled", default=100, show_default=True)
def main(faces: Path, enrolled: int) -> None:
    settings, chance, albums = RecognitionSettings(), random.Random(0), defaultdict(list)
    engine = Rig.built_in().engine
    for photo in survey(read_album(faces).people, engine):
        albums[photo.person].append(photo.reading)
    fit = [name for name, album in albums.items() if album[1:] and album[0].enrollable]
    found, misled = [], []
    for _ in range(GALLERIES):
        matcher, staff = (
            Matcher(engine.calibration, settings.stranger_rate),
            chance.sample(fit, enrolled),
        )
        for key, name in enumerate(staff):
            if (vector := albums[name][0].enrolment) is not None:
                matcher.gallery.put(key, [vector])
        for key, name in enumerate(staff):
            for each in albums[name][1:]:
                found.append(
                    each.probe is not None and key in matcher.leads(each.probe, MAX_LEADS)[0]
                )
        others = [each.probe for name in albums if name not in staff for each in albums[name]]
        for probe in chance.sample(others, min(STRANGERS, len(others))):
            misled.append(probe is not None and bool(matcher.leads(probe, MAX_LEADS)[0]))
    print(f"Among the leads: {sum(found) / len(found):.1%} of {len(found):,} searches")
    print(f"Strangers with a lead: {sum(misled) / len(misled):.1%} of {len(misled):,}")


if __name__ == "__main__":
    main()
