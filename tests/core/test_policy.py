import pytest
from hypothesis import given
from hypothesis import strategies as st

from accessd.core.errors import AccessdError
from accessd.core.events import Reason
from accessd.core.people import Person, Status, label
from accessd.core.policy import MAX_EVIDENCE_AGE_S, Decision, Evidence, Mode, decide
from accessd.core.rates import parse_rate, rate_in_words

PEOPLE = {1: Person(1, "anna", "Anna", Status.ACTIVE), 2: Person(2, "lee", "Lee", Status.REVOKED)}
evidence = st.builds(
    Evidence,
    reason=st.sampled_from([Reason.RECOGNISED, Reason.UNKNOWN_FACE, Reason.NOT_LIVE]),
    person_key=st.sampled_from([None, 1, 2, 3]),
    rate_holds=st.booleans(),
    seen_s=st.floats(-4, 0),
)


@given(evidence, st.sampled_from(Mode))
def test_only_a_fresh_calibrated_match_of_an_active_person_is_granted(evidence, mode):
    decision = decide(evidence, PEOPLE, mode, now_s=0)
    matched = evidence.reason is Reason.RECOGNISED and evidence.rate_holds
    fresh = -evidence.seen_s <= MAX_EVIDENCE_AGE_S
    assert decision.granted == (matched and fresh and evidence.person_key == 1 and mode == "any")
    assert decision.person == (PEOPLE.get(evidence.person_key) if matched else None)


@pytest.mark.parametrize(
    ("key", "mode", "now_s", "reason"),
    [
        (1, Mode.ANY, 0, Reason.RECOGNISED),
        (2, Mode.ANY, 0, Reason.REVOKED),
        (2, Mode.FACE_AND_PIN, 0, Reason.REVOKED),
        (1, Mode.FACE_AND_PIN, 0, Reason.PIN_REQUIRED),
        (1, Mode.ANY, 3, Reason.TOO_LATE),
    ],
)
def test_decision_gives_its_reason(key, mode, now_s, reason):
    match = Evidence(Reason.RECOGNISED, key, rate_holds=True)
    assert decide(match, PEOPLE, mode, now_s) == Decision(reason, PEOPLE[key])


@pytest.mark.parametrize("text", ["1 in 10,000", "1 IN 10.000", "1/10000", "0.01 %", "1e-4"])
def test_rate_is_read_however_it_is_written(text):
    assert parse_rate(text) == pytest.approx(1e-4)


@pytest.mark.parametrize("text", ["1 in 0", "1 in 2.5", "0,01", "strict", ""])
def test_unclear_rate_is_refused(text):
    with pytest.raises(ValueError, match="1 in 10,000"):
        parse_rate(text)


@given(st.integers(1, 10**9))
def test_rate_survives_being_put_in_words(one_in):
    assert parse_rate(rate_in_words(1 / one_in)) == 1 / one_in


def test_label_is_the_same_from_a_mac():
    assert label(" Zoe\u0308 ", "ID") == "Zo\u00eb"


@pytest.mark.parametrize("text", ["", "  ", "a\nb", "\x1b[2J", "\udce9", "x" * 121])
def test_label_that_cannot_be_shown_is_refused(text):
    with pytest.raises(AccessdError):
        label(text, "ID")
