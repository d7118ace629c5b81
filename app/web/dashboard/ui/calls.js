// The columns of every list of calls.

import { html } from "../vendor/preact.js";
import * as format from "../lib/format.js";
import { Badge } from "./basics.js";
import { toolLink } from "./links.js";
import { column, nameColumn, numberColumn } from "./table.js";

export const CALL_COLUMNS = [
  column("Time (UTC)", (call) => format.second(call.startedAt)),
  nameColumn("Tool", (call) => toolLink(call.toolName)),
  column("Outcome", (call) => html`<${Badge} of=${call.isEmpty ? "EMPTY" : call.outcome} />`),
  numberColumn("Duration", (call) => format.duration(call.durationMs)),
  numberColumn("Size", (call) => format.bytes(call.responseBytes)),
];
