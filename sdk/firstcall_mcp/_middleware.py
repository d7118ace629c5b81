"""The link in the server's chain. Its own faults are logged, and never reach a call."""

import asyncio
from time import perf_counter
from typing import Any

from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult
from mcp.types import URL_ELICITATION_REQUIRED

from firstcall_mcp._call import Call, Outcome, text
from firstcall_mcp._caller import Context, Identify, begin_call
from firstcall_mcp._content import is_empty, json_size, on_the_wire, result_size
from firstcall_mcp._frameworks import Caught, Framework, caught_in_call
from firstcall_mcp._gate import Admission, Gate, Refusal
from firstcall_mcp._log import warn
from firstcall_mcp._outcome import is_rate_limit, protocol_outcome
from firstcall_mcp._reporter import Reporter


class Middleware:
    def __init__(
        self, framework: Framework, reporter: Reporter, identify: Identify, gate: Gate | None
    ) -> None:
        self._framework, self._reporter = framework, reporter
        self._identify, self._gate = identify, gate
        self._listing: asyncio.Task[None] | None = None
        self._wants_tools = True

    async def __call__(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        if ctx.method != "tools/call" or ctx.request_id is None:
            result = await call_next(ctx)
            if ctx.method == "tools/list":
                self._on_tools_listed(ctx, result)
            return result

        call = begin_call(ctx, self._identify)
        if self._wants_tools:
            self._list_in_background(ctx)
        decision = await self._gate.decide(ctx, call) if self._gate else None
        if isinstance(decision, Refusal):
            call.outcome = decision.outcome
            self._finish(call, None, refusal := decision.as_result(ctx), None, None)
            return refusal

        token = caught_in_call.set(caught := Caught())
        result = raised = None
        start = perf_counter()
        try:
            result = await call_next(ctx)
            return result
        except BaseException as error:
            raised = error
            raise
        finally:
            call.seconds = perf_counter() - start
            self._finish(call, decision, result, raised, caught.error)
            # An exception and the frames that name it would otherwise keep each other alive.
            raised = caught.error = None
            caught_in_call.reset(token)

    def _finish(
        self,
        call: Call,
        admission: Admission | None,
        returned: HandlerResult,
        raised: BaseException | None,
        caught: Exception | None,
    ) -> None:
        try:
            result = on_the_wire(returned)
            if _asks_for_input(result, raised):
                if self._gate and admission:
                    self._gate.pause(call, admission)
                return
            if call.outcome == "OK" and (raised is not None or result.get("isError")):
                call.outcome = self._failure(raised, caught)
            if "content" in result:
                call.size = result_size(result)
                call.is_empty = call.outcome == "OK" and is_empty(result)
            self._reporter.add(call)
        except Exception as error:
            warn("A call could not be recorded: %s", type(error).__name__)

    def _failure(self, raised: BaseException | None, caught: Exception | None) -> Outcome:
        if caught is not None:
            return "RATE_LIMITED" if is_rate_limit(caught) else self._framework.outcome(caught)
        if raised is not None:
            return "RATE_LIMITED" if is_rate_limit(raised) else protocol_outcome(raised)
        return "TOOL_ERROR"

    def _on_tools_listed(self, ctx: Context, result: HandlerResult) -> None:
        try:
            page = on_the_wire(result)
            # One page of several would replace the whole list.
            if page.get("nextCursor") or (ctx.params or {}).get("cursor"):
                return
            self._register(page["tools"])
            self._wants_tools = False
        except Exception as error:
            warn("The tool list could not be recorded: %s", type(error).__name__)

    def _list_in_background(self, ctx: Context) -> None:
        """For a client that calls without listing, or lists in pages."""
        self._wants_tools = False
        try:
            self._listing = asyncio.get_running_loop().create_task(self._list(ctx))
        except RuntimeError:
            warn("Without asyncio, tools are registered only when a client lists them.")

    async def _list(self, ctx: Context) -> None:
        try:
            self._register(await self._framework.list_tools(ctx))
        except Exception as error:
            warn("The tools could not be listed: %s", type(error).__name__)

    def _register(self, tools: list[dict[str, Any]]) -> None:
        sizes = {name: json_size(tool) for tool in tools if (name := text(tool["name"]))}
        self._reporter.add_tools(sizes)


def _asks_for_input(result: dict[str, Any], raised: BaseException | None) -> bool:
    if isinstance(raised, MCPError):
        return raised.code == URL_ELICITATION_REQUIRED
    return result.get("resultType") == "input_required"
