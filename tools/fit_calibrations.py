"""Write the built-in calibrations again.

    python tools/fit_calibrations.py FACES

FACES holds lfw/ and muct/, each with a folder of photos per person, and lfw_groups.csv. Run it
after any change to detection, alignment, the gates or scoring.
"""

from pathlib import Path

import click
import research_data

from accessd.evaluation.rig import Rig

FOLDER = Path(__file__).parent.parent / "accessd" / "recognition" / "calibrations"


@click.command(help=__doc__)
@click.argument("faces", type=click.Path(exists=True, path_type=Path))
@click.option("--detector", "detectors", multiple=True, default=["yunet", "cascade"])
def main(faces: Path, detectors: list[str]) -> None:
    for detector in detectors:
        engine = Rig.built_in(detector, allow_int8=False).engine
        sets = [research_data.read(faces, name, engine) for name in research_data.FITTED_ON]
        calibration = research_data.fit(*sets)
        (FOLDER / f"{detector}-sface.json").write_text(calibration.to_json() + "\n")
        at_default = {size: calibration.threshold(size, 1e-4) for size in calibration.thresholds}
        print(f"{detector}: {calibration.pairs:,} pairs; at 1 in 10,000: {at_default}")


if __name__ == "__main__":
    main()
