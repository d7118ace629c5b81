"""What a server holds."""

from app.domain.calls import TaskOutcome

_TASKS = "SELECT result FROM tasks WHERE server_id = $1 ORDER BY ended_at"
_TOKENS = """SELECT count(*), sum(input_tokens), sum(output_tokens) FROM model_calls
    WHERE server_id = $1"""


async def calls(server, fields):
    """Oldest first."""
    return (await server.read(f"calls {{ nodes {{ {fields} }} }}"))["calls"]["nodes"][::-1]


async def findings(server):
    report = await server.read("dataQuality { findings { kind count message } }")
    return {finding["kind"]: finding for finding in report["dataQuality"]["findings"]}


async def tasks(deployment, server):
    return [list(TaskOutcome)[code] for (code,) in await deployment.sql(_TASKS, int(server.id))]


async def model_usage(deployment, server):
    """Calls, input tokens and output tokens."""
    return tuple((await deployment.sql(_TOKENS, int(server.id)))[0])
