import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from accessd.core.errors import AccessdError
from accessd.trials.groups import read_groups

NAMES = ["007", "Zoë Müller", "O'Brien, Pat", "anna"]
CLEAN = 'person,group\n007,men\nZoë Müller,women\n"O\'Brien, Pat",men\nanna,women\nleft,men\n'


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("groups") / "groups.csv"

    def read(content):
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return {name.lower(): list(members) for name, members in read_groups(file, NAMES).items()}

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace(",m", ";m").replace(",w", ";w").replace(",g", ";g"),
        "Staff, January\n\n" + CLEAN.replace("\n", "\n,\n").upper(),
        CLEAN.partition("\n")[2].replace("007", "7"),
        "Sex\tRoom\tID\nmen\t1\t007\nwomen\t\tzoë müller\n Men \t2\tO'Brien, Pat\nwomen\t3\tanna\n",
    ],
    ids=[
        "clean",
        "BOM",
        "Windows",
        "UTF-16",
        "semicolons",
        "title and capitals",
        "no header",
        "other columns",
    ],
)
def test_file_as_spreadsheets_save_it_reads_the_same(read, content):
    assert read(content) == {"men": [0, 2], "women": [1, 3]}


@pytest.mark.parametrize("content", ["", "a,b,c\nanna,1,2\n", b"PK\x03\x04\x00\x00\xff" * 9])
def test_file_that_groups_nobody_is_refused_with_the_format(read, content):
    with pytest.raises(AccessdError, match="columns person"):
        read(content)


@given(st.binary() | st.lists(st.sampled_from([*NAMES, ",", ";", "\n", '"', "id"])).map("".join))
def test_any_content_gives_known_people_or_a_clear_error(read, content):
    with contextlib.suppress(AccessdError):
        assert {who for members in read(content).values() for who in members} <= {0, 1, 2, 3}
