from hypothesis import given
from hypothesis import strategies as st

from accessd.core.attempts import FORGOTTEN_S, MAX_PAUSE_S, Attempts, Limit

LIMIT = Limit(tries=5, pause_s=30)


def tries_within(seconds, waits_s):
    """By a stranger who comes back after each wait in turn, for ever."""
    attempts, now_s, tries, turn = Attempts(LIMIT), 0, 0, 0
    while now_s < seconds:
        if not attempts.is_paused(now_s):
            tries += 1
            attempts.failed(now_s)
        now_s, turn = now_s + waits_s[turn % len(waits_s)], turn + 1
    return tries


def test_pauses_double_up_to_a_limit():
    attempts, now_s, pauses = Attempts(LIMIT), 0, []
    for _ in range(30):
        pauses.append(attempts.failed(now_s))
        now_s += pauses[-1] + 1
    assert pauses[4::5] == [30, 60, 120, 240, MAX_PAUSE_S, MAX_PAUSE_S]
    assert sum(map(bool, pauses)) == 6


def test_failures_far_apart_never_pause():
    attempts = Attempts(LIMIT)
    assert not any(attempts.failed(number * FORGOTTEN_S) for number in range(20))


def test_coming_straight_back_ten_times_gives_five_tries():
    assert tries_within(30, [3]) == 5


@given(st.lists(st.sampled_from([1, 3, 30, 60, 120, 240, 300, 420]), min_size=1, max_size=40))
def test_no_rhythm_gives_a_stranger_more_than_three_tries_a_minute(waits_s):
    assert tries_within(3600, waits_s) <= 180
