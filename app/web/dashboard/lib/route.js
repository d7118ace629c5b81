// The address: #/servers/ID/SCREEN/ITEM?range-and-filters

const SHARED = ["days", "from", "to", "tool", "client"];

export function currentRoute() {
  const [path, ...query] = location.hash.slice(1).split("?");
  const [, , serverId, screen = "overview", item] = path.split("/").map(decode);
  return { path, serverId, screen, item, params: new URLSearchParams(query.join("?")) };
}

function decode(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

const address = (path, params) => `#${path}${params.size ? `?${params}` : ""}`;

function change(params, changes) {
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    if (value) params.set(name, value);
  }
  return params;
}

// A link within the current server, which keeps the range and filters.
export function link(screen, item, changes = {}, serverId = currentRoute().serverId) {
  const { params } = currentRoute();
  const kept = new URLSearchParams([...params].filter(([name]) => SHARED.includes(name)));
  const path = ["", "servers", serverId, screen, ...(item ? [item] : [])].map(encodeURIComponent);
  return address(path.join("/"), change(kept, changes));
}

export const serverLink = (id, screen = "overview") => `#/servers/${id}/${screen}`;

export function setParams(changes) {
  const { path, params } = currentRoute();
  location.hash = address(path, change(params, changes));
}

export const param = (name) => currentRoute().params.get(name) || undefined;
export const paramList = (name) => currentRoute().params.getAll(name).filter(Boolean);

export function currentRange(usualDays = 30) {
  const [from, to] = [param("from"), param("to")];
  return from || to ? { from, to } : { lastDays: Number(param("days") ?? usualDays) };
}

export const currentFilter = () => ({ tools: paramList("tool"), clients: paramList("client") });
