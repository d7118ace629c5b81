import { html, useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import { useAction } from "../lib/hooks.js";
import { Code, Problem } from "./basics.js";

export const Field = ({ label, hint, ...input }) => html`
  <label class="field"><span>${label}</span><input ...${input} />${hint && html`<small>${hint}</small>`}</label>`;

// `options` are [value, text] pairs. With no `value`, the form keeps the choice.
export const Choice = ({ label, options, initial, ...select }) => html`
  <label class="field"><span>${label}</span>
    <select ...${select}>
      ${options.map(([value, text]) => html`<option value=${value} defaultSelected=${value === initial}>${text}</option>`)}
    </select>
  </label>`;

export const Check = ({ label, ...input }) =>
  html`<label class="check"><input type="checkbox" ...${input} /><span>${label}</span></label>`;

// What was typed, where a blank is null.
export function entries(form) {
  const data = new FormData(form);
  const text = (name) => data.get(name) || null;
  return {
    text,
    number: (name) => (text(name) === null ? null : Number(text(name))),
    list: (name) => (text(name) ?? "").split(",").map((item) => item.trim()).filter(Boolean),
    ticked: (name) => data.getAll(name),
  };
}

// If `onSubmit` answers with text, that is shown.
export function Form({ submit, onSubmit, onCancel, danger, children, ...form }) {
  const action = useAction(onSubmit);
  function send(event) {
    event.preventDefault();
    action.run(entries(event.target));
  }
  return html`<form class="stack" onSubmit=${send} ...${form}>
    ${children}
    <${Problem} error=${action.error} />
    <div class="row">
      <button class=${danger ? "danger" : "primary"} aria-disabled=${action.busy}>${submit}</button>
      ${onCancel && html`<button type="button" onClick=${onCancel}>Cancel</button>`}
      <span role="status">${action.result}</span>
    </div>
  </form>`;
}

export function ActionButton({ action, primary, children }) {
  const { run, busy, error, result } = useAction(action);
  return html`
    <button type="button" class=${primary && "primary"} aria-disabled=${busy} onClick=${() => run()}>${children}</button>
    ${result && html`<span role="status">${result}</span>`}
    ${error && html`<span class="failure" role="alert">${error.message}</span>`}`;
}

function Dialog({ title, onClose, children }) {
  const dialog = useRef();
  useLayoutEffect(() => dialog.current.showModal(), []);
  return html`<dialog ref=${dialog} aria-label=${title} onClose=${onClose}>
    <h2>${title}</h2>
    ${children(() => dialog.current.close())}
  </dialog>`;
}

// A button that opens `children(close)` in a dialog.
export function DialogButton({ label, title = label, primary, children }) {
  const [open, setOpen] = useState(false);
  return html`
    <button type="button" class=${primary && "primary"} onClick=${() => setOpen(true)}>${label}</button>
    ${open && html`<${Dialog} title=${title} onClose=${() => setOpen(false)}>${children}<//>`}`;
}

// A form in a dialog. If `onSubmit` answers with a secret, it is shown before the dialog closes.
export const FormButton = ({ label, title, primary, ...form }) => html`
  <${DialogButton} label=${label} title=${title} primary=${primary}>
    ${(close) => html`<${DialogForm} close=${close} submit=${label} ...${form} />`}
  <//>`;

function DialogForm({ close, onSubmit, ...form }) {
  const [secret, setSecret] = useState();
  async function send(values) {
    const made = await onSubmit(values);
    if (made?.secret) setSecret(made.secret);
    else close();
  }
  if (!secret) return html`<${Form} onSubmit=${send} onCancel=${close} ...${form} />`;
  return html`<div class="stack">
    <p role="status">Copy this secret now. It is shown only once.</p>
    <${Code}>${secret}<//>
    <div><button type="button" class="primary" onClick=${close}>Done</button></div>
  </div>`;
}
