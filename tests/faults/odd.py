"""Values that tend to break things."""

from hypothesis import strategies as st

NUMBERS = [0, -1, 1, 1_000, 2**31 - 1, -(2**31), 2**31, 2**63, 10**400, 0.5, 1e308, -1e308, 5e-324]
WORDS = ["", " ", "\0", "a\0b", "\ud800", "%_\\'\"", "x" * 257, "x" * 5_000, "\u0130\u202e", "\r\n"]
DAYS = ["0001-01-01", "1969-12-31", "1970-01-01", "2999-12-31", "9999-12-31", "2026-02-30"]
INSTANTS = [f"{day}T{time}" for day in DAYS for time in ("00:00:00+23:59", "23:59:59.9999-23:59")]
IDS = ["0", "-1", "2147483648", "9" * 5_000, "\u00b2", "\u0661", "1.0", "0-0", "1-" + "9" * 30]
TEXTS = st.sampled_from(WORDS + DAYS + INSTANTS + IDS) | st.text()
SHAPES = st.recursive(
    TEXTS | st.sampled_from([*NUMBERS, None, True]) | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=3,
)


def is_answered(response):
    """With a result, or with an error that blames the request."""
    blames_us = '"INTERNAL"' in response.text or '"UNAVAILABLE"' in response.text
    return response.status_code < 500 and not blames_us


def assert_answered(response):
    assert is_answered(response), response.text
