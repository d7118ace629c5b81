// The key that this browser signed in with.

const NAME = "firstcall.key";

export const storedKey = () => sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME);

export function signIn(key, remember) {
  (remember ? localStorage : sessionStorage).setItem(NAME, key);
  dispatchEvent(new CustomEvent("keychange"));
}

export function signOut(reason) {
  sessionStorage.removeItem(NAME);
  localStorage.removeItem(NAME);
  dispatchEvent(new CustomEvent("keychange", { detail: reason }));
}

// A link signs in with `#key=…`. Browsers send no fragment, and it is dropped from the address.
export function takeKeyFromLink() {
  const [, key, view = ""] = location.hash.match(/^#key=(\w+)(?:&(.*))?$/) ?? [];
  if (!key) return;
  history.replaceState(null, "", `#/?${view}`);
  signIn(key, false);
}
