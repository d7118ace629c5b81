"""Day by day, all at once and the preview all agree with a plain model."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.alerts.support import FIRING, RESOLVED, History
from tests.support.calls import day

DAYS = 6
TOOLS, CLIENTS = ["search", "fetch"], ["cursor", "zed"]
# Day, tool, client, and whether it crashed.
CALLS = st.tuples(
    st.integers(0, DAYS - 1), st.sampled_from(TOOLS), st.sampled_from(CLIENTS), st.booleans()
)


@st.composite
def rules(draw):
    metric = draw(st.sampled_from(["ERROR_RATE", "FIRST_CALL_RATE", "CALLS", "CRASHES"]))
    lines = st.sampled_from([0.25, 0.5, 0.75] if "RATE" in metric else [1, 2, 4])
    comparator = draw(st.sampled_from(["ABOVE", "BELOW"]))
    threshold, recover_at = sorted([draw(lines), draw(lines)], reverse=comparator == "ABOVE")
    return {
        "metric": metric,
        "comparator": comparator,
        "threshold": threshold,
        "recoverAt": draw(st.sampled_from([recover_at, None])),
        "toolName": draw(st.sampled_from([None, *TOOLS])),
        "clientName": draw(st.sampled_from([None, *CLIENTS])),
        "minCalls": draw(st.integers(0, 3)),
    }


def expected_changes(calls, rule):
    changes, firing = [], False
    for number in range(min(calls)[0], DAYS):
        crashed = [
            crash
            for on, tool, client, crash in calls
            if on == number and rule["toolName"] in (None, tool)
            if rule["clientName"] in (None, client)
        ]
        total, crashes = len(crashed), sum(crashed)
        values = {"CALLS": total, "CRASHES": crashes, "ERROR_RATE": 0, "FIRST_CALL_RATE": 0}
        if total:
            values |= {"ERROR_RATE": crashes / total, "FIRST_CALL_RATE": (total - crashes) / total}
        value = values[rule["metric"]]
        floor = (
            0 if (rule["metric"], rule["comparator"]) == ("CALLS", "BELOW") else rule["minCalls"]
        )
        if total < floor:
            continue
        sign = 1 if rule["comparator"] == "ABOVE" else -1
        if not firing and sign * value > sign * rule["threshold"]:
            firing = True
            changes.append((number, FIRING))
        elif firing and sign * value <= sign * (rule["recoverAt"] or rule["threshold"]):
            firing = False
            changes.append((number, RESOLVED))
    return changes


@settings(max_examples=6)
@given(st.lists(CALLS, min_size=25, max_size=60), st.lists(rules(), min_size=5, max_size=5))
async def test_every_way_of_judging_agrees_with_the_model(admin, shared, calls, drafts):
    history = History(await admin.create_server(), shared, day(DAYS + 1))
    # A minute apart, so that no call is a retry.
    await history.store(
        [
            history.calls(on, 100 * crash, n + 1, toolName=tool, clientName=client, sessionId="s")[
                n
            ]
            for n, (on, tool, client, crash) in enumerate(calls)
        ]
    )
    daily = [await history.add_rule(**draft) for draft in drafts]
    for number in range(DAYS):
        await history.judge(number)
    at_once = [await history.add_rule(**draft) for draft in drafts]
    await history.judge(DAYS - 1)

    for draft, *rule_ids in zip(drafts, daily, at_once, strict=True):
        expected = expected_changes(calls, draft)
        for rule_id in rule_ids:
            assert await history.changes(rule_id) == expected
        preview = await history.preview(0, DAYS - 1, **draft)
        assert [(history.number(d["day"]), d["alert"]) for d in preview if d["alert"]] == expected
