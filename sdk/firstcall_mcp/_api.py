"""Firstcall's three mutations, over HTTP."""

import json
from typing import Any

import urllib3

# Firstcall compiles a text that it has seen before, so these never vary.
INGEST_CALLS = (
    "mutation ($calls: [CallInput!]!) { ingestCalls(calls: $calls) { rejected { message } } }"
)
REGISTER_TOOLS = (
    "mutation ($tools: [ToolInput!]!) { registerTools(tools: $tools) { rejected { message } } }"
)
ADMIT_CALL = (
    "mutation ($tool: String!, $identity: String, $session: String) {"
    " admitCall(toolName: $tool, identity: $identity, sessionId: $session)"
    " { allowed reason retryAfterSeconds } }"
)
CONNECTIONS = 32
_RETRY_AFTER = urllib3.Retry()


class Unavailable(Exception):
    """The same request may succeed later."""

    def __init__(self, cause: object, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Refused(Exception):
    """Sending the same request again would not help."""


class Api:
    def __init__(self, endpoint: str, key: str) -> None:
        if not endpoint.lower().startswith(("http://", "https://")):
            raise ValueError("Firstcall's address must start with http:// or https://.")
        if not (key.isascii() and key.isprintable()):
            raise ValueError("The Firstcall key holds a character that no key has.")
        self._url = endpoint.rstrip("/").removesuffix("/graphql") + "/graphql"
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        self.reconnect()

    def reconnect(self) -> None:
        self._pool = urllib3.PoolManager(maxsize=CONNECTIONS + 1, retries=False)

    def mutate(self, text: str, variables: dict[str, Any], timeout: float) -> dict[str, Any]:
        body = json.dumps({"query": text, "variables": variables}, separators=(",", ":"))
        try:
            response = self._pool.request(
                "POST", self._url, body=body.encode(), headers=self._headers, timeout=timeout
            )
        except urllib3.exceptions.HTTPError as error:
            raise Unavailable(error) from error
        if response.status in (408, 429) or response.status >= 500:
            retry_after = _RETRY_AFTER.get_retry_after(response) or 0
            raise Unavailable(f"HTTP {response.status}", retry_after)
        if response.status != 200:
            raise Refused(f"HTTP {response.status} from {self._url}")
        reply = response.json()
        for problem in reply.get("errors", ()):
            is_passing = problem.get("extensions", {}).get("code") == "UNAVAILABLE"
            raise (Unavailable if is_passing else Refused)(problem["message"])
        answer: dict[str, Any] = next(iter(reply["data"].values()))
        return answer
