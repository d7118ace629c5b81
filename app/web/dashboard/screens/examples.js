// What the explorer offers to start from. Each takes the chosen server's id.

export const EXAMPLES = {
  "Which tool do I fix first?": /* GraphQL */ `query FixFirst($serverId: ID!) {
  server(id: $serverId) {
    metrics(range: { lastDays: 7 }) {
      nightlyAsOf
      insights { severity toolName message }
      tools {
        name
        totals { calls firstCallRate }
      }
    }
  }
}`,
  "Who is evading?": /* GraphQL */ `query WhoIsEvading($serverId: ID!) {
  server(id: $serverId) {
    incidents(first: 5, filter: { severity: PAGE }) {
      nodes {
        identity { name }
        verdict
        advice
        evidence {
          ratios { ratio value breached }
          suggestedCaps { maxSessionsPerHour }
        }
      }
    }
  }
}`,
  "First-call success by day": /* GraphQL */ `query ByDay($serverId: ID!) {
  server(id: $serverId) {
    metrics(range: { lastDays: 14 }) {
      sparkline(metric: FIRST_CALL_RATE) { at value }
    }
  }
}`,
  "The latest failures": /* GraphQL */ `query LatestFailures($serverId: ID!) {
  server(id: $serverId) {
    calls(first: 10, filter: { outcomes: [TOOL_ERROR, CRASHED] }) {
      nodes { startedAt toolName outcome sessionId }
    }
  }
}`,
  "Watch calls arrive": /* GraphQL */ `subscription WatchCalls($serverId: ID!) {
  callFeed(serverId: $serverId) {
    calls { startedAt toolName outcome durationMs }
    skipped
  }
}`,
};
