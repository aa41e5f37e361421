"""Run the installed package under qemu as a Pi 4 and a Pi 5, and compare with this machine.

    python tools/check_arm.py [--clip VIDEO]...    # as root; about half an hour

It needs the `demo` extra, the models, and Debian's qemu-user-static and mmdebstrap. It exits 1 if a
decision differs, or an embedding by more than 1e-3. Emulated timings say nothing about a Pi.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np

from accessd.demo import orl

ROOT = Path(__file__).absolute().parent.parent
TOLERANCE = 1e-3
INT8_COSINE = 0.99
STAFF, STRANGERS = ("s1", "s2", "s3", "s4"), ("s5", "s6")
CPUINFO = (
    "processor\t: {}\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x0\n"
    "CPU part\t: {}\nCPU revision\t: 3\n\n"
)
DECISIONS = ("enrol", "identify", "replay")


@dataclass(frozen=True)
class Target:
    suite: str
    python: str
    glibc_minor: int
    cpu: str
    part: str  # of the processor, as /proc/cpuinfo gives it


TARGETS = (
    Target("bookworm", "3.11", 36, "cortex-a72", "0xd08"),
    Target("trixie", "3.13", 41, "cortex-a76", "0xd0b"),
)


@click.command(help=__doc__)
@click.option("--clip", "clips", multiple=True, type=Path, help="A video to enrol from and replay.")
def main(clips: tuple[Path, ...]) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        stage(scratch / "scene", clips)
        ours = probe([sys.executable], {}, scratch, "native")
        outcomes = Counter(str(event[2]) for event in ours["replay"] if "access" in event[0])
        print(f"{ours['machine']}: {len(ours['identify'])} stills, approaches {dict(outcomes)}")
        agree = [outcomes["recognised"] > 0 and outcomes["unknown_face"] > 0]
        for target in TARGETS:
            theirs = probe(*emulated(target, scratch / target.suite), scratch, target.suite)
            agree.append(compare(ours, theirs, target))
    sys.exit(not all(agree))


def stage(scene: Path, clips: tuple[Path, ...]) -> None:
    """Everyone's last photos are the probes, and two staff and a stranger walk up."""
    faces = orl.people()
    orl.write_album(scene / "staff", {subject: faces[subject][:3] for subject in STAFF})
    for folder in ("probes", "clip"):
        (scene / folder).mkdir()
    for subject in STAFF + STRANGERS:
        for photo in faces[subject][-3:]:
            cv2.imwrite(str(scene / "probes" / f"{subject}-{photo.stem}.png"), orl.frame(photo))
    walks = (
        [*orl.walk_up(faces[s][-1], 12), *[orl.empty_frame()] * 15] for s in ("s1", "s5", "s2")
    )
    for number, frame in enumerate(frame for walk in walks for frame in walk):
        cv2.imwrite(str(scene / "clip" / f"{number}.png"), frame)
    for number, clip in enumerate(clips):
        shutil.copy(clip, scene / f"clip-{number}{clip.suffix}")
        first = cv2.VideoCapture(str(clip)).read()[1]
        cv2.imwrite(str(scene / "probes" / f"clip-{number}.jpg"), first)
    if clips:
        (scene / "staff" / "filmed").mkdir()
        shutil.copy(scene / "probes" / "clip-0.jpg", scene / "staff" / "filmed")


def emulated(target: Target, root: Path) -> tuple[list[str], dict[str, str]]:
    """Debian's own Python and NumPy, and beside them the wheels that the installer would choose."""
    include = "--include=python3,python3-numpy,libstdc++6"
    run("mmdebstrap", "--quiet", "--variant=extract", "--arch=arm64", include, target.suite, root)
    (record,) = root.glob("usr/lib/python3/dist-packages/numpy-*-info")
    numpy, site = record.stem.removeprefix("numpy-"), root / "site"
    pins = run("bash", "-c", f". tools/environment.sh && constraints_for {numpy}")
    (root / "constraints.txt").write_text(pins)
    tags = ["manylinux2014", *(f"manylinux_2_{n}" for n in range(17, target.glibc_minor + 1))]
    run(
        *(sys.executable, "-m", "pip", "install", "--quiet", "--no-warn-conflicts"),
        *("--no-compile", "--target", site),
        *("--python-version", target.python, "--only-binary=:all:"),
        *(f"--platform={tag}_aarch64" for tag in tags),
        *("--constraint", root / "constraints.txt", "."),
    )
    for wheels_own in site.glob("numpy*"):
        shutil.rmtree(wheels_own)
    # Without it, importing onnxruntime crashes.
    (root / "proc").mkdir(exist_ok=True)
    cores = (CPUINFO.format(number, target.part) for number in range(os.cpu_count() or 1))
    (root / "proc" / "cpuinfo").write_text("".join(cores))
    if not (root / "lib").exists():  # no package has run its scripts, which make these links
        (root / "lib").symlink_to("usr/lib")
    blas = ":".join(f"{root}/usr/lib/aarch64-linux-gnu/{each}" for each in ("blas", "lapack"))
    qemu = [
        "qemu-aarch64-static",
        "-cpu",
        target.cpu,
        "-L",
        str(root),
        "-E",
        f"LD_LIBRARY_PATH={blas}",
    ]
    return [*qemu, f"{root}/usr/bin/python{target.python}"], {"PYTHONPATH": str(site)}


def probe(python: list[str], environment: dict[str, str], scratch: Path, name: str) -> Any:
    script = ROOT / "tools" / "arm_probe.py"
    return json.loads(
        run(*python, script, scratch / "scene", scratch / f"door-{name}", **environment)
    )


def compare(ours: dict[str, Any], theirs: dict[str, Any], target: Target) -> bool:
    differing = [step for step in DECISIONS if ours[step] != theirs[step]]
    for step in differing:
        print(f"{step} here:  {ours[step]}\n{step} there: {theirs[step]}")
    pairs = zip(ours["embeddings"], theirs["embeddings"], strict=False)
    gap = max(float(np.abs(np.subtract(*pair)).max()) for pair in pairs)
    decisions = f"{' and '.join(differing)} DIFFER" if differing else "the same decisions"
    print(f"{target.cpu}, {theirs['machine']}: {decisions}, embeddings within {gap:.1e}")
    in_integers = zip(ours["embeddings"], theirs["int8"], strict=True)
    cosine = min(float(np.dot(*pair)) for pair in in_integers)
    print(f"  its int8 form is at a cosine of {cosine:.4f} or more to this machine's floats")
    return not differing and gap <= TOLERANCE and cosine >= INT8_COSINE


def run(*command: object, **environment: str) -> str:
    words, env = list(map(str, command)), os.environ | environment
    return subprocess.run(
        words, cwd=ROOT, env=env, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


if __name__ == "__main__":
    main()
