services:
  firstcall:
    build: .
    ports: ["127.0.0.1:8000:8000"]
    environment:
      FIRSTCALL_DATABASE_URL: postgresql://firstcall@postgres/firstcall
      FIRSTCALL_REDIS_URL: redis://valkey
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?Choose a password for PostgreSQL}
    depends_on:
      postgres: { condition: service_healthy }
      valkey: { condition: service_started }
    # Requests in flight get 20 seconds to finish.
    stop_grace_period: 30s
    restart: unless-stopped

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: firstcall
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql"]
    shm_size: 256mb
    healthcheck:
      # By TCP, which stays closed while the image sets up a new database.
      test: pg_isready --host 127.0.0.1 --username firstcall
      interval: 2s
      start_period: 1m
    restart: unless-stopped

  valkey:
    image: valkey/valkey:9
    command: ["valkey-server", "--save", ""]
    restart: unless-stopped

volumes:
  postgres:
