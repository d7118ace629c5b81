// Figures and times as people read them. Every time is UTC, whatever the browser's zone.

export const NONE = "–";

const numbers = (options) => new Intl.NumberFormat("en", options).format;
const times = (options) => {
  const formatter = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
  return (text) => formatter.format(new Date(text));
};
const orNone = (format) => (value) => (value == null ? NONE : format(value));

const threeDigits = numbers({ maximumSignificantDigits: 3 });
const tenths = numbers({ style: "percent", minimumFractionDigits: 1 });
const cents = numbers({ style: "currency", currency: "USD" });
const fractionsOfCents = numbers({ style: "currency", currency: "USD", maximumSignificantDigits: 2 });

export const count = orNone(numbers({ maximumFractionDigits: 0 }));
export const ratio = orNone(numbers({ minimumFractionDigits: 1, maximumFractionDigits: 2 }));
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const usd = orNone((value) => (value && value < 0.1 ? fractionsOfCents : cents)(value));

// Rounding must not turn "a few" into none, or "nearly all" into all.
export const percent = orNone((value) => {
  if (value > 0 && value < 0.0005) return "<0.1%";
  return value < 1 && value >= 0.9995 ? ">99.9%" : tenths(value);
});

export const duration = orNone((ms) =>
  ms < 999.5 ? `${threeDigits(ms)} ms` : `${threeDigits(ms / 1000)} s`,
);

export const bytes = orNone((size) => {
  if (size < 999.5) return `${count(size)} B`;
  return size < 999_500 ? `${threeDigits(size / 1e3)} kB` : `${threeDigits(size / 1e6)} MB`;
});

export const byUnit = { COUNT: count, FRACTION: percent, MILLISECONDS: duration, BYTES: bytes, USD: usd };

export const shortDay = times({ day: "numeric", month: "short" });
export const day = orNone(times({ day: "numeric", month: "short", year: "numeric" }));
export const hour = times({ hour: "2-digit", minute: "2-digit" });
export const clock = times({ timeStyle: "medium" });
export const minute = orNone((text) => `${shortDay(text)}, ${hour(text)}`);
export const second = (text) => `${shortDay(text)}, ${clock(text)}`;
export const days = ({ from, to }) => (from === to ? day(from) : `${day(from)} to ${day(to)}`);

const WORDS = {
  OK: "OK",
  BAD_ARGS: "Bad arguments",
  MCP_SERVER: "MCP server",
  NOT_YET_COMPUTED: "not yet computed",
  NO_SEQUENCE: "no session or identity to judge",
  SPREAD_EVASION: "Evasion over new identities",
  UNKNOWN: "Few calls",
  LOW_FIRST_CALL: "Low first-call success",
  ATTEMPTS_PER_FIRST_ATTEMPT: "Calls per first attempt",
};

// An enum value in plain words.
export const words = (name) =>
  WORDS[name] ?? name[0] + name.slice(1).toLowerCase().replaceAll("_", " ");
