import pytest

from accessd.evaluation.timing import Stages


def test_wait_is_the_cameras_on_a_fast_machine_and_the_works_on_a_slow_one():
    fast = Stages(0, 0.001, 0.001, 0, 0.01, 0, liveness=0.003)
    assert fast.to_unlock_s(2) == pytest.approx(0.2 + 0.1 + 0.012 + 0.006)
    slow = Stages(0, 0.1, 0.05, 0, 0.25, 0, liveness=0.05)
    assert slow.to_unlock_s(5) == pytest.approx(0.3 + 5 * 0.4 + 5 * 0.05)


def test_bench_uses_the_doors_settings_and_gallery_and_changes_nothing(site):
    site.enrol("s5", "s6")
    site.set(camera={"width": 1280, "height": 720})
    before = site.json("events")
    (found,) = site.json("bench")
    assert (found["width"], found["height"], found["people"]) == (1280, 720, 2)
    assert found["forms"].keys() == {"yunet", "sface"} and found["liveness_ms"] == 0
    assert found["embed_ms"] > 0 and found["unlock_s"] < found["unlock_weak_match_s"]
    assert "10,000 enrolled" in site.cli("bench", "--people", "10000").stdout
    assert site.json("events") == before
