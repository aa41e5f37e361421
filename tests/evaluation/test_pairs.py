import contextlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from accessd.core.errors import AccessdError
from accessd.evaluation import pairs

ALBUM = {name: [Path(f"{name}_{n:04}.jpg") for n in (1, 2)] for name in ("Ann", "Bo")}
LIST = "2\t1\nAnn\t1\t2\nAnn\t1\tBo\t2\nBo\t1\t2\nBo\t1\tAnn\t1\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("pairs") / "pairs.txt"

    def read(text):
        file.write_text(text)
        return pairs.read_pairs(file, ALBUM)

    return read


@pytest.mark.parametrize("text", [LIST, "My pairs\n\n" + LIST.replace("\t", ", ").lower() + "\n"])
def test_list_is_read_with_its_folds(read, text):
    listed = read(text)
    assert listed.files[1] == (Path("Ann_0001.jpg"), Path("Bo_0002.jpg"))
    assert (list(listed.same), listed.folds) == ([True, False] * 2, [range(2), range(2, 4)])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LIST.replace("Bo\t2", "Bo\t7"), "line 3: the folder has no photo 7 of Bo"),
        (LIST + "Ann 1\n", "line 6 is not a pair"),
        (LIST.rpartition("Bo")[0], "cut short"),
        ("Ann 1 2\n", "both kinds"),
    ],
)
def test_faulty_list_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(AccessdError, match=cause):
        read(text)


@given(st.lists(st.sampled_from(["Ann ", "Bo ", "1 ", "2 ", "0 ", "\n", LIST])).map("".join))
def test_folds_of_any_list_that_is_read_hold_each_pair_once(read, text):
    with contextlib.suppress(AccessdError):
        listed = read(text)
        assert sorted(n for fold in listed.folds for n in fold) == list(range(len(listed.files)))


def test_fold_is_judged_at_the_others_threshold_and_a_missing_face_is_wrong(read):
    assert pairs.accuracy(read(LIST), np.array([0.9, 0.1, 0.8, 0.2])).accuracy == 1
    assert pairs.accuracy(read(LIST), np.array([0.9, 0.7, 0.4, 0.2])).accuracy == 0.5
    assert pairs.accuracy(read(LIST), np.array([0.9, 0.1, 0.8, -np.inf])).accuracy < 1
