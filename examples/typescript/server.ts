import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { instrument } from "./firstcall.js";

const stock: Record<string, number> = { apples: 12, pears: 0 };
const say = (text: string) => ({ content: [{ type: "text" as const, text }] });

serveStdio(() => {
  const server = new McpServer({ name: "shop", version: "1.0.0" });
  instrument(server);

  server.registerTool("search", { inputSchema: z.object({ query: z.string() }) }, ({ query }) =>
    say(JSON.stringify(Object.keys(stock).filter((item) => item.includes(query)))),
  );
  server.registerTool("order", { inputSchema: z.object({ item: z.string() }) }, ({ item }) => {
    if (!(item in stock)) throw new Error(`No such item: ${item}`);
    return stock[item] ? say("Ordered.") : { ...say("Sold out."), isError: true };
  });
  return server;
});
