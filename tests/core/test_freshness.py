from hypothesis import given
from hypothesis import strategies as st

from accessd.core.floods import LONGEST_GAP_S, Flood
from accessd.core.freshness import FRESH_S, Peer, Stamper

# The sender sends on a topic or restarts, we send, or the broker delivers any message so far.
STEPS = st.one_of(
    st.sampled_from(["command", "sync", "restart", "report", "wait"]), st.integers(0, 40)
)


@given(st.lists(STEPS, max_size=80))
def test_no_message_gets_through_twice_or_after_a_later_one_on_its_topic(steps):
    own, sender, now_s = Stamper("door"), Stamper("hub 0"), 100.0
    peer, echo, sent, accepted = Peer(own), own.stamp(now_s), [], []
    for number, step in enumerate(steps, 1):
        now_s += FRESH_S / 2 if step == "wait" else 0.001
        if step == "restart":
            sender = Stamper(f"hub {number}")
        elif step == "report":
            echo = own.stamp(now_s)
        elif step in ("command", "sync"):
            sent.append((step, sender.stamp(now_s), echo))
        elif isinstance(step, int) and sent:
            place = step % len(sent)
            if peer.refusal(*sent[place], now_s) is None:
                accepted.append(place)
    for topic in ("command", "sync"):
        places = [place for place in accepted if sent[place][0] == topic]
        assert places == sorted(set(places))


def test_sender_that_has_restarted_is_believed_only_with_a_fresh_echo():
    own, hub = Stamper("door"), Stamper("hub")
    peer, old = Peer(own), own.stamp(0.5)
    assert peer.refusal("sync", hub.stamp(1), None, 1) == "replayed"
    assert peer.refusal("sync", hub.stamp(2), old, FRESH_S + 1) == "replayed"
    assert peer.refusal("sync", hub.stamp(3), Stamper("other").stamp(40), 40) == "replayed"
    assert peer.refusal("sync", hub.stamp(4), own.stamp(40), 41) is None
    assert peer.refusal("people", hub.stamp(5), None, 500) is None


@given(st.lists(st.floats(0, 3 * LONGEST_GAP_S), min_size=1, max_size=6))
def test_flood_is_counted_in_full_in_a_few_entries_a_day_however_it_is_paced(gaps_s):
    flood, now_s, sent, told = Flood(), 0.0, 0, []
    while now_s < 86400 and sent < 3000:
        flood.untold, sent = flood.untold + 1, sent + 1
        told.append(flood.take(now_s))
        now_s += gaps_s[sent % len(gaps_s)]
    told.append(flood.take(now_s + LONGEST_GAP_S))
    assert told[0] == 1 and sum(told) == sent
    assert sum(map(bool, told)) <= 160
