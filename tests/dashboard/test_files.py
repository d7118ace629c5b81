import os

from tests.dashboard.support import TOOLS, npm_file
from tests.support.deployment import run


async def test_the_page_has_a_strict_policy(admin):
    policy = (await admin.http.get(admin.url)).headers["content-security-policy"]
    sources = {source for rule in policy.split(";") for source in rule.split()[1:]}
    assert "default-src 'none'" in policy
    assert sources == {"'none'", "'self'", "data:"}


async def test_code_generator_accepts_the_schema_and_the_operations():
    finished = await run(npm_file(".bin/graphql-codegen"), env=os.environ, cwd=TOOLS)
    assert finished.code == 0, finished.stdout + finished.stderr
    generated = npm_file(".cache/operations.ts").read_text()
    assert all(
        name in generated for name in ("StartupQuery", "SetCapsMutation", "CallFeedSubscription")
    )
