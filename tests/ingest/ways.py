"""The two ways in behind one interface, and a look at what they stored."""

from dataclasses import dataclass

from strawberry.utils.str_converters import to_snake_case

from tests.support.api import INGEST_CALLS


@dataclass
class Way:
    path: str
    success: int

    async def post(self, sender, calls, **headers):
        return await sender.post(self.path, self.body(calls), **headers)

    async def send(self, sender, calls):
        return self.result(await self.post(sender, calls))

    def result(self, response):
        assert response.status_code == self.success, response.text
        return self.unwrap(response.json())


class Typed(Way):
    def spell(self, field):
        return field

    def body(self, calls):
        return {"query": INGEST_CALLS, "variables": {"calls": calls}}

    def unwrap(self, reply):
        assert "errors" not in reply, reply
        return reply["data"]["ingestCalls"]


class Wire(Way):
    def spell(self, field):
        return to_snake_case(field)

    def body(self, calls):
        return {"batch": list(map(wire_item, calls))}

    def unwrap(self, reply):
        return reply


TYPED, WIRE = Typed("/graphql", 200), Wire("/v1/ingest", 202)


def wire_item(call):
    fields = {to_snake_case(name): value for name, value in call.items()}
    return {"v": 1, "type": "call", **fields, "outcome": call["outcome"].lower()}


def counts(result):
    return result["accepted"], result["duplicates"], len(result["rejected"])


def faults(result):
    return [(item["index"], item["field"], item["reason"]) for item in result["rejected"]]


def error_code(response):
    return response.json()["errors"][0]["extensions"]["code"]


def through(process, server):
    """The server's ingest key, at another process."""
    return process.using(server.sender.key)


async def tool_figure(server, figure="calls", range=None):
    tools = (await server.metrics(f"tools {{ name totals {{ {figure} }} }}", range))["tools"]
    return {tool["name"]: tool["totals"][figure] for tool in tools}


async def registered(server):
    tools = (await server.metrics("tools { name schemaBytes }"))["tools"]
    return {tool["name"]: tool["schemaBytes"] for tool in tools if tool["schemaBytes"] is not None}


async def stored_calls(deployment, server):
    query = "SELECT *, xmin::text AS commit FROM calls WHERE server_id = $1 ORDER BY arrival"
    return await deployment.sql(query, int(server.id))


async def notes(deployment, server):
    query = "SELECT note, sum(count) FROM ingest_notes WHERE server_id = $1 GROUP BY note"
    return dict(await deployment.sql(query, int(server.id)))
