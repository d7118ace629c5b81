from app.embedded.postgres_server import Postgres
from app.embedded.server import Server
from app.embedded.valkey_server import Valkey

KINDS: dict[str, type[Server]] = {Postgres.kind: Postgres, Valkey.kind: Valkey}
