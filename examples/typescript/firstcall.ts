// Reports an MCP server's tool calls to Firstcall. Copy this file into your project.
import { AsyncLocalStorage } from "node:async_hooks";
import { createHash, randomUUID } from "node:crypto";
import type { CallToolResult, McpServer, Tool } from "@modelcontextprotocol/server";
import canonicalize from "canonicalize";

const INGEST_CALLS =
  "mutation ($calls: [CallInput!]!) { ingestCalls(calls: $calls) { rejected { message } } }";
const REGISTER_TOOLS =
  "mutation ($tools: [ToolInput!]!) { registerTools(tools: $tools) { rejected { message } } }";
const BATCH = 1_000;
const MAX_BUFFERED = 50_000;
const { FIRSTCALL_URL, FIRSTCALL_KEY } = process.env;

const processSession = randomUUID();
const handler = new AsyncLocalStorage<{ ran: boolean; threw: boolean }>();
const calls: object[] = [];
let tools: object[] | undefined;
let sending: Promise<void> | undefined;
let notBefore = 0;

/** Calls lost to a full buffer, or refused by Firstcall. */
export let dropped = 0;

/** Call it before registering any tool. */
export function instrument(server: McpServer): void {
  if (!FIRSTCALL_URL || !FIRSTCALL_KEY) {
    return console.error("firstcall: set FIRSTCALL_URL and FIRSTCALL_KEY to report calls");
  }
  watchHandlers(server);

  server.server.use("tools/list", async (request, ctx, next) => {
    const result = await next(request, ctx);
    tools = (result.tools as Tool[]).map((tool) => ({ name: tool.name, schemaBytes: size(tool) }));
    return result;
  });

  server.server.use("tools/call", async (request, ctx, next) => {
    const envelope = ctx.mcpReq.envelope as Record<string, { name?: string }> | undefined;
    const client =
      envelope?.["io.modelcontextprotocol/clientInfo"] ?? server.server.getClientVersion();
    const call = {
      id: randomUUID(),
      toolName: text(request.params?.name) ?? "(unknown)",
      startedAt: new Date().toISOString(),
      argsHash: hash(request.params?.arguments),
      clientName: text(client?.name),
      sessionId: ctx.http ? text(ctx.sessionId) : processSession,
      identity: text(ctx.http?.authInfo?.extra?.sub ?? ctx.http?.authInfo?.clientId),
    };
    const state = { ran: false, threw: false };
    const start = performance.now();
    let result: Partial<CallToolResult> | undefined;
    try {
      return (result = await handler.run(state, () => next(request, ctx)));
    } finally {
      // A call that pauses to ask for input is counted when it is resumed.
      if (result?.resultType !== "input_required") {
        const failure = state.threw ? "CRASHED" : state.ran ? "TOOL_ERROR" : "BAD_ARGS";
        const outcome = result && !result.isError ? "OK" : failure;
        record({ ...call, durationMs: performance.now() - start, outcome }, result);
      }
    }
  });
}

/** Sends what waits. Await it before `process.exit()`, and in your own signal handlers. */
export async function flush(): Promise<void> {
  await sending;
  await (sending ??= drain().finally(() => (sending = undefined)));
}

// The SDK gives the same error result for bad arguments and for a handler that threw.
function watchHandlers(server: McpServer): void {
  const register = server.registerTool.bind(server) as (...all: unknown[]) => unknown;
  server.registerTool = ((name: string, config: object, run: (...all: unknown[]) => unknown) =>
    register(name, config, async (...all: unknown[]) => {
      const state = handler.getStore() ?? { ran: false, threw: false };
      state.ran = true;
      try {
        return await run(...all);
      } catch (error) {
        state.threw = true;
        throw error;
      }
    })) as typeof server.registerTool;
}

function record(call: object, result?: Partial<CallToolResult>): void {
  if (calls.length >= MAX_BUFFERED) return void dropped++;
  try {
    const { content, structuredContent } = result ?? {};
    const hollow = /^(\[\s*\]|\{\s*\}|""|null|)$/;
    calls.push({
      ...call,
      responseBytes: content && size(content) + size(structuredContent),
      isEmpty:
        content?.every((part) => part.type === "text" && hollow.test(part.text.trim())) &&
        hollow.test(JSON.stringify(structuredContent ?? null)),
    });
  } catch {
    calls.push(call);
  }
}

async function drain(): Promise<void> {
  if (Date.now() < notBefore) return;
  try {
    const listed = tools;
    if (listed) await send(REGISTER_TOOLS, "tools", listed);
    if (tools === listed) tools = undefined;
    while (calls.length) {
      const batch = calls.slice(0, BATCH);
      const lost = await send(INGEST_CALLS, "calls", batch);
      dropped += lost;
      calls.splice(0, batch.length);
    }
  } catch (error) {
    notBefore = Math.max(notBefore, Date.now() + 5_000);
    console.error(`firstcall: ${calls.length} calls wait: ${error}`);
  }
}

/** Returns how many items were refused for good. Throws if sending again may help. */
async function send(query: string, noun: string, items: object[]): Promise<number> {
  const response = await fetch(`${FIRSTCALL_URL?.replace(/\/$/, "")}/graphql`, {
    method: "POST",
    headers: { authorization: `Bearer ${FIRSTCALL_KEY}`, "content-type": "application/json" },
    body: JSON.stringify({ query, variables: { [noun]: items } }),
    signal: AbortSignal.timeout(10_000),
  });
  const body = await response.text();
  if (response.status === 429 || response.status >= 500) {
    notBefore = Date.now() + 1_000 * (Number(response.headers.get("retry-after")) || 0);
    throw new Error(`HTTP ${response.status}`);
  }
  const data = response.ok ? JSON.parse(body).data : null;
  const lost = (data?.ingestCalls ?? data?.registerTools)?.rejected.length ?? items.length;
  if (lost) console.error(`firstcall: ${lost} ${noun} refused: ${body.slice(0, 300)}`);
  return lost;
}

function hash(args: unknown): string | undefined {
  try {
    return createHash("sha256").update(canonicalize(args ?? {})!).digest("hex").slice(0, 12);
  } catch {
    return undefined;
  }
}

function size(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value) ?? "");
}

function text(value: unknown): string | undefined {
  return typeof value === "string" && value ? value.slice(0, 256) : undefined;
}

setInterval(() => sending ?? flush(), 1_000).unref();
process.once("beforeExit", flush);
