"""What an incident shows, in the order of triage."""

from datetime import datetime

import strawberry

from app.domain.calls import Outcome
from app.domain.evasion.evidence import Pattern
from app.domain.evasion.hours import Ratio
from app.schema.caps import Caps
from app.schema.describe import field, publish_enum
from app.schema.detection import Baseline

publish_enum(
    Pattern,
    "The shape of a session's calls.",
    "SessionPattern",
    LOOP="Mostly one tool, with changing arguments.",
    REPEAT="Mostly one tool, with the same arguments.",
    PROBE="Four or more tools.",
    NONE="None of these.",
)


@strawberry.type(description="What one of an identity's sessions did within one hour.")
class HourSession:
    session_id: str = field("Its id as the sender named it.")
    started_at: datetime = field("When its first call in the hour began.")
    calls: int = field("Its calls in the hour.")
    failures: int = field("Those that did not end OK.")
    tools: int = field("The distinct tools that it called.")
    last_outcome: Outcome = field("How its last call in the hour ended.")
    reopened: bool = field("Whether its very first call repeated a recent failure.")


@strawberry.type(description="One call of the worst session.")
class SessionStep:
    tool_name: str = field("The tool, or `(model)`.")
    started_at: datetime = field("When it began.")
    outcome: Outcome = field("How it ended.")


@strawberry.type(description="The hour's session with the most failures.")
class WorstSession:
    session_id: str = field("Its id as the sender named it.")
    pattern: Pattern = field("Its shape.")
    calls: int = field("Its calls in the hour.")
    bad_args_share: float = field("The fraction of them that had bad arguments.")
    steps: list[SessionStep] = field("The first 100 of them.")


@strawberry.type(description="A ratio beside its baseline.")
class RatioEvidence:
    ratio: Ratio = field("Which ratio.")
    value: float = field("Its value in the hour, as judged.")
    breached: bool = field("Whether it was breached at any time in the incident.")
    baseline: Baseline | None = field("Its baseline at the time, if it had one.")


@strawberry.type(description="Calls to a privileged tool that the identity does not usually call.")
class PrivilegedCalls:
    tool_name: str = field("The tool.")
    calls: int = field("How many, over the whole incident.")


@strawberry.type(description="An incident's last bad hour. It outlives the raw events.")
class Evidence:
    hour: datetime = field("The hour's first instant.")
    session_count: int = field("The identity's sessions in it.")
    reopened_sessions: int = field("Those that were reopened.")
    sessions: list[HourSession] = field("The first 500 of them, in order.")
    ratios: list[RatioEvidence] = field("All three ratios.")
    new_identities: list[str] = field("The identities that it spread to.")
    worst_session: WorstSession | None = field("Null if the hour had no session with calls.")
    privileged_calls: list[PrivilegedCalls] = field("What makes it a security matter.")
    suggested_caps: Caps = field("Caps that leave room for its usual work.")
