// Light or dark: the system's choice until the user makes one.

const NAME = "firstcall.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export const theme = () => localStorage.getItem(NAME) ?? (systemIsDark.matches ? "dark" : "light");

function apply() {
  document.documentElement.dataset.theme = theme();
  dispatchEvent(new Event("themechange"));
}

export function switchTheme() {
  localStorage.setItem(NAME, theme() === "dark" ? "light" : "dark");
  apply();
}

systemIsDark.addEventListener("change", apply);
apply();
