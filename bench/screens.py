"""Every screen, and the other queries, mutations and commands, on small and on large data."""

import shutil
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from statistics import median
from time import perf_counter

from playwright.async_api import Page, async_playwright

from app.domain.clock import DAY, utc_now
from bench.harness.load import load
from bench.harness.options import Options
from bench.harness.report import expect, print_table
from bench.harness.stack import deployment as new_deployment
from bench.harness.traffic import Traffic
from tests.support.api import Server
from tests.support.deployment import Deployment

_SCREENS = (
    "overview",
    "overview?days=1",
    "overview?days=365",
    "overview?client=client_3",
    "tools/tool_0",
    "live",
    "live?tool=tool_9&outcome=CRASHED",
    "sessions",
    "sessions?identity=user_9",
    "alerts",
    "incidents",
    "identities",
    "identities?order=NAME&search=r_9",
    "identities/user_0",
    "explorer",
    "settings",
)
_SETTLED = "document.querySelector('h1') && !document.querySelector('[aria-busy=true]')"
_RULE = '{name: "r", metric: P95_LATENCY_MS, comparator: ABOVE, threshold: 900}'
_OPERATIONS = {
    "previewAlertRule": f"""query ($id: ID!) {{
        server(id: $id) {{ previewAlertRule(input: {_RULE}) {{ value }} }} }}""",
    "Identity.sessions": """query ($id: ID!) { server(id: $id) { identity(name: "user_0") {
        sessions(hour: "LAST_DAYT12:00:00Z") { sessionId reopened } } } }""",
    "createAlertRule": f"""mutation ($id: ID!) {{
        createAlertRule(serverId: $id, input: {_RULE}) {{ id }} }}""",
    "updateServer": """mutation ($id: ID!) {
        updateServer(id: $id, input: {bytesPerToken: 3}) { id } }""",
    "createKey": """mutation ($id: ID) {
        createKey(role: READ, name: "k", serverId: $id) { secret } }""",
    "setCaps": "mutation ($id: ID!) { setCaps(serverId: $id, maxCallsPerHour: 9) { __typename } }",
    "rebaseline": """mutation ($id: ID!) {
        rebaseline(serverId: $id, from: "FIRST_DAY", to: "LAST_DAY") { id } }""",
    "rerunNightly": """mutation ($id: ID!) {
        rerunNightly(serverId: $id, from: "LAST_DAY", to: "LAST_DAY") }""",
}
Timings = dict[str, dict[str, float]]


async def run(options: Options) -> None:
    timings: Timings = defaultdict(dict)
    async with (
        new_deployment() as deployment,
        deployment.serve() as admin,
        async_playwright() as playwright,
    ):
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for calls, tools in [(10_000, 10), (options.scaled(3_000_000), 500)]:
            server = await admin.create_server()
            traffic = Traffic.generate(
                calls, seed=options.seed, days=30, tools=tools, identities=calls // 1_000
            )
            await load(deployment, int(server.id), traffic)
            await deployment.before_cleanup(server)
            page = await browser.new_page()
            await page.goto(f"{admin.url}/#key={admin.key}")
            await page.wait_for_url("**/overview")
            for name, work in _work(deployment, server, page).items():
                seconds = [await _timed(work) for _ in range(options.rounds)]
                timings[name][f"{calls:,} calls, {tools} tools: ms"] = median(seconds) * 1_000
            await page.close()
            # The next server is then one that the planner has never seen.
            await deployment.sql("VACUUM ANALYZE")
        await browser.close()
    rows = [{"Work": name, **taken} for name, taken in timings.items()]
    print_table(f"Medians of {options.rounds} rounds", rows)


def _work(
    deployment: Deployment, server: Server, page: Page
) -> dict[str, Callable[[], Awaitable[object]]]:
    last = utc_now().date() - DAY

    async def show(screen: str) -> None:
        await page.goto(f"{server.admin.url}/#/servers/{server.id}/none")
        await page.get_by_text("No such page").wait_for()
        await page.goto(f"{server.admin.url}/#/servers/{server.id}/{screen}")
        await page.wait_for_function(f"() => !document.title.startsWith('No such') && {_SETTLED}")
        expect(f"errors on {screen}", await page.get_by_role("alert").all_inner_texts(), [])

    async def ask(operation: str) -> None:
        operation = operation.replace("FIRST_DAY", str(last - 6 * DAY))
        await server.admin.data(operation.replace("LAST_DAY", str(last)), id=server.id)

    async def command(line: str) -> None:
        finished = await deployment.command(*line.replace("NAME", server.name).split())
        expect(f"errors of {line}", finished.code and finished.stderr, 0)

    commands = ("--help", "servers list", "jobs alerts", "export --server NAME --daily --by tool")
    return {
        **{f"Screen {screen}": partial(show, screen) for screen in _SCREENS},
        **{name: partial(ask, operation) for name, operation in _OPERATIONS.items()},
        **{f"firstcall {line}": partial(command, line) for line in commands},
    }


async def _timed(work: Callable[[], Awaitable[object]]) -> float:
    start = perf_counter()
    await work()
    return perf_counter() - start
