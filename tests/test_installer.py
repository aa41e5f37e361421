"""What can be tried without changing this machine. tools/check_installer.sh tries the rest."""

import subprocess

import pytest

from tests.support import ROOT


def bash(script):
    command = ["bash", "-c", script]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("--help", 0, "Usage"),
        ("--models", 2, "requires an argument"),
        ("config/strike.yaml", 2, "Usage"),
        ("--settings 'no such.yaml'", 1, "no file no such.yaml"),
        ("--settings config/hub.yaml", 1, "not a door's settings"),
        ("--hub --settings config/strike.yaml", 1, "not a hub's settings"),
        ("--models=docs", 1, "no models in docs"),
    ],
)
def test_options_are_checked_before_anything_is_done(arguments, status, words):
    # Were a check to let it through, the script would end here for want of root.
    done = bash(f"id() {{ echo 1000; }}; export -f id; tools/install.sh {arguments}")
    assert done.returncode == status and words in done.stdout + done.stderr


@pytest.mark.parametrize(("numpy", "opencv_needs_numpy_2"), [("1.24.2", False), ("2.2.4", True)])
def test_each_library_has_one_version_and_it_suits_the_systems_numpy(numpy, opencv_needs_numpy_2):
    lines = bash(f". tools/environment.sh && constraints_for {numpy}").stdout.split()
    versions = dict(line.split("==") for line in lines)
    assert len(versions) == len(lines) and versions["numpy"] == numpy
    opencv = tuple(map(int, versions["opencv-python-headless"].split(".")))
    assert (opencv >= (4, 12)) is opencv_needs_numpy_2
