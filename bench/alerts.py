"""The statements and time that judging a night's alert rules takes, as rules and servers grow."""

from itertools import cycle, islice, product

from app.alerts.evaluation import evaluate_rules
from app.db.alerts import add_rules
from app.domain.alerts import Comparator, Condition, RuleDraft
from app.domain.clock import DAY, utc_now
from app.domain.metrics import Metric
from bench.harness.load import load
from bench.harness.measure import count_statements, measure
from bench.harness.options import Options
from bench.harness.report import expect, print_table
from bench.harness.stack import deployment as new_deployment
from bench.harness.traffic import Traffic
from tests.support.deployment import Deployment

_CALLS_A_SERVER = 500
# Every kind of scope comes up within four rules, and every rule fires.
_DRAFTS = [
    RuleDraft("Rule", Condition(metric, Comparator.ABOVE, 0, None, tool, client, 1), [])
    for metric, tool, client in product(
        (Metric.CALLS, Metric.P95_LATENCY_MS, Metric.COST_USD), (None, "tool_0"), (None, "client_0")
    )
]


async def run(options: Options) -> None:
    async with new_deployment() as deployment, deployment.serve() as admin:
        traffic, ids = Traffic.generate(_CALLS_A_SERVER, seed=options.seed), []
        for _ in range(options.scaled(100)):
            server = await admin.create_server()
            await load(deployment, int(server.id), traffic)
            await deployment.nightly(server)
            ids.append(int(server.id))
        cases = [(ids[: max(1, len(ids) // 10)], 10), (ids, 1), (ids, 10), (ids, 100)]
        rows = [await _judge(deployment, *case) for case in cases]
    print_table("Judging one day, on which every rule fires", rows)


async def _judge(deployment: Deployment, ids: list[int], rules_each: int) -> dict[str, object]:
    now, rules = utc_now(), len(ids) * rules_each
    await deployment.sql("TRUNCATE alert_rules, alerts")
    async with deployment.db.transaction() as connection:
        for server_id in ids:
            await add_rules(connection, server_id, list(islice(cycle(_DRAFTS), rules_each)), now)

    with count_statements() as statements, measure() as usage:
        judged = [await evaluate_rules(deployment.db, one, now.date() - DAY, now) for one in ids]

    expect("days judged", sum(judged), rules)
    expect("alerts", (await deployment.sql("SELECT count(*) FROM alerts"))[0][0], rules)
    return {
        "Servers": len(ids),
        "Rules": rules,
        "Statements": statements.total,
        "A server": statements.total / len(ids),
        "Seconds": usage.seconds,
    }
