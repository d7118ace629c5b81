import { html } from "../vendor/preact.js";
import * as format from "../lib/format.js";
import { useQuery } from "../lib/hooks.js";
import { Badge, Card, Loaded } from "../ui/basics.js";
import { Table, column, numberColumn } from "../ui/table.js";

const JOBS = /* GraphQL */ `
  query Jobs { jobs { name schedule nextRunAt due overdue runs(first: 1) { startedAt error } } }`;

function health({ overdue, runs: [last] }) {
  if (last?.error) return html`<${Badge} of="FAILED" /> ${last.error}`;
  return overdue ? html`<${Badge} tone="bad">Overdue<//> Is a worker running?` : html`<${Badge} tone="good">On time<//>`;
}

export const Jobs = () => html`
  <${Card} title="Jobs">
    <${Loaded} query=${useQuery(JOBS, {}, { every: 15 })}>${({ jobs }) => html`
      <${Table} label="Job health" rows=${jobs} columns=${[
        column("Job", (job) => format.words(job.name)),
        column("Health", health, "prose"),
        column("Schedule", (job) => job.schedule),
        numberColumn("Work due", (job) => format.count(job.due)),
        column("Last run (UTC)", (job) => format.minute(job.runs[0]?.startedAt)),
        column("Next (UTC)", (job) => format.minute(job.nextRunAt)),
      ]} />`}
    <//>
  <//>`;
