"""Keys."""

from datetime import datetime

import strawberry

from app.domain import servers as domain
from app.domain.servers import Role
from app.schema.describe import field, publish_enum

publish_enum(
    Role,
    "What a key may do.",
    ADMIN="Read and manage everything.",
    READ="Read every server, or the one that it is bound to.",
    INGEST="Write to its one server, and read nothing.",
)


@strawberry.type(description="A key. Its secret is stored only as a hash.")
class Key:
    id: strawberry.ID = field("Its id.")
    name: str = field("What it is for.")
    role: Role = field("What it may do.")
    server_id: strawberry.ID | None = field("The server that it is bound to.")
    prefix: str = field("The start of its secret, to recognise it by.")
    created_at: datetime = field("When it was created.")
    revoked_at: datetime | None = field("When it was revoked.")
    events_per_minute: int | None = field("Its ingest rate limit; null for none.")


@strawberry.type(description="A new key, with the only sight of its secret.")
class CreatedKey:
    key: domain.Key = field("The key.", graphql_type=Key)
    secret: str = field("Send it as `Authorization: Bearer <secret>`.")
