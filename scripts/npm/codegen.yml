# Proves that GraphQL Code Generator accepts the schema and the dashboard's operations.
schema: ../../schema.graphql
documents: ../../app/web/dashboard/{lib,screens,ui,.}/*.js
generates:
  node_modules/.cache/operations.ts:
    plugins: [typescript-operations]
