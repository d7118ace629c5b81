import { createContext, useContext, useEffect, useState } from "../vendor/preact.js";
import { request, subscribe } from "./api.js";

// The chosen server, all servers, the metric catalogue, and whether the key may manage.
export const Workspace = createContext();
export const useWorkspace = () => useContext(Workspace);

// The last answer stays while the next one loads. `every` asks again after so many seconds.
export function useQuery(query, variables = {}, { every } = {}) {
  const asked = query + JSON.stringify(variables);
  const [answer, setAnswer] = useState({});
  const [round, setRound] = useState(0);
  const reload = () => setRound((number) => number + 1);
  useEffect(() => {
    const control = new AbortController();
    let timer;
    const whenSeen = () => (document.hidden ? (timer = setTimeout(whenSeen, 1000)) : reload());
    request(query, variables, { signal: control.signal })
      .then((data) => ({ data }), (error) => ({ error }))
      .then((result) => {
        if (control.signal.aborted) return;
        setAnswer({ asked, ...result });
        if (every) timer = setTimeout(whenSeen, every * 1000);
      });
    return () => {
      control.abort();
      clearTimeout(timer);
    };
  }, [asked, round]);
  return { data: answer.data, error: answer.error, loading: answer.asked !== asked, reload };
}

// One page of a connection at a time. Other variables start again from the first.
export function usePages(query, variables, options) {
  const asked = JSON.stringify(variables);
  const [trail, setTrail] = useState({ asked, cursors: [] });
  const cursors = trail.asked === asked ? trail.cursors : [];
  return {
    ...useQuery(query, { ...variables, after: cursors.at(-1) }, options),
    number: cursors.length + 1,
    next: (cursor) => setTrail({ asked, cursors: [...cursors, cursor] }),
    previous: () => setTrail({ asked, cursors: cursors.slice(0, -1) }),
  };
}

export function useAction(action) {
  const [state, setState] = useState({});
  async function run(...values) {
    if (state.busy) return;
    setState({ busy: true });
    try {
      setState({ result: await action(...values) });
    } catch (error) {
      setState({ error });
    }
  }
  return { ...state, run };
}

export function useNews(subscription, onData) {
  const serverId = useWorkspace().server.id;
  useEffect(() => subscribe(subscription, () => ({ serverId }), { onData }), [serverId]);
}

export function useListener(name, listener) {
  useEffect(() => {
    addEventListener(name, listener);
    return () => removeEventListener(name, listener);
  }, []);
}
