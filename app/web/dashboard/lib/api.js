// The public GraphQL API, which is all that the dashboard knows of Firstcall.

import { createClient } from "../vendor/graphql-ws.js";
import { signOut, storedKey } from "./key.js";

export const ENDPOINT = new URL("graphql", location.href);
const LONGEST_WAIT_MS = 5000;

export async function post(body, { key = storedKey(), signal } = {}) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${key}` };
  try {
    const reply = await fetch(ENDPOINT, { method: "POST", headers, body: JSON.stringify(body), signal });
    return await reply.json();
  } catch (cause) {
    throw new Error("Firstcall did not answer. Check that it is running.", { cause });
  }
}

export async function request(query, variables, options = {}) {
  const { data, errors } = await post({ query, variables }, options);
  if (!errors) return data;
  const [{ message, extensions }] = errors;
  if (extensions?.code === "UNAUTHENTICATED" && !options.key) signOut(message);
  throw new Error(message);
}

// Subscribes again after any break, asking `variables()` anew so that a feed can resume.
export function subscribe(query, variables, { onData, onState }) {
  const client = createClient({
    url: ENDPOINT.href.replace(/^http/, "ws"),
    connectionParams: () => ({ Authorization: `Bearer ${storedKey()}` }),
    retryAttempts: 0,
    on: { connected: () => onState?.({ connected: true }) },
  });
  let stopped = false;
  let failures = 0;
  let cancel, timer;

  function retry(problem) {
    if (stopped) return;
    cancel();
    clearTimeout(timer);
    const error = problem?.[0];
    if (error?.extensions?.code === "UNAUTHENTICATED") return signOut(error.message);
    onState?.({ connected: false, message: error?.message });
    timer = setTimeout(start, Math.min(500 * 2 ** failures++, LONGEST_WAIT_MS));
  }

  function next({ data, errors }) {
    if (errors) return retry(errors);
    failures = 0;
    onData(data);
  }

  function start() {
    cancel = client.subscribe({ query, variables: variables() }, { next, error: retry, complete() {} });
  }

  start();
  return () => {
    stopped = true;
    clearTimeout(timer);
    cancel();
  };
}
