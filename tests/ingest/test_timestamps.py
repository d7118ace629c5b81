from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ingest.ways import counts, stored_calls
from tests.support.calls import call


@st.composite
def timestamps(draw):
    """RFC 3339 text, and the instant that it must be stored as."""
    second = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=draw(st.integers(0, 180_000_000)))
    digits = draw(st.text("0123456789", max_size=9) | st.just("999999999"))
    minutes = draw(st.just(0) | st.integers(-1439, 1439))
    offset = f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
    if not minutes:
        offset = draw(st.sampled_from(["Z", "z", "+00:00", "-00:00"]))
    local, separator = second + timedelta(minutes=minutes), draw(st.sampled_from("Tt "))
    text = f"{local:%Y-%m-%d}{separator}{local:%H:%M:%S}{digits and '.'}{digits}{offset}"
    return text, second.replace(microsecond=int(digits.ljust(6, "0")[:6]))


@settings(max_examples=25)
@given(cases=st.lists(timestamps(), min_size=1, max_size=20))
async def test_any_spelling_is_the_same_instant_cut_to_the_microsecond(way, admin, shared, cases):
    server = await admin.create_server()
    calls = [call(startedAt=text) for text, _ in cases]
    assert counts(await way.send(server.sender, calls)) == (len(calls), 0, 0)
    # One unreadable timestamp makes the whole batch take the slower parser.
    result = await way.send(server.sender, [*calls, call(startedAt="soon")])
    assert counts(result) == (len(calls), 0, 1)
    stored = [row["started_at"] for row in await stored_calls(shared, server)]
    assert stored == [instant for _, instant in cases] * 2
