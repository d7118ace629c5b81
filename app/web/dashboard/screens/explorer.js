import { html, useEffect, useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import { post, request, subscribe } from "../lib/api.js";
import { useAction, useWorkspace } from "../lib/hooks.js";
import { Card, Code, Loaded, Page, Problem } from "../ui/basics.js";
import { Choice } from "../ui/forms.js";
import { EXAMPLES } from "./examples.js";

// CodeMirror writes its styles through the CSSOM only in a shadow root, and the policy allows no other way.
const EDITOR_THEME = {
  "&": { height: "22rem", fontSize: "13px" },
  "&.cm-focused": { outline: "2px solid var(--accent)" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-cursor": { borderLeftColor: "var(--text)" },
  ".cm-gutters": { background: "var(--sunken)", color: "var(--muted)", border: "none" },
  ".cm-activeLine, .cm-activeLineGutter": { background: "transparent" },
  "&.cm-editor > .cm-scroller > .cm-selectionLayer .cm-selectionBackground": { background: "var(--line) !important" },
  ".cm-tooltip, .cm-panels": { background: "var(--surface)", color: "var(--text)", border: "1px solid var(--line)" },
};

// The editor is larger than all the rest, so it loads only here.
async function load() {
  const kit = await import("../vendor/editor.js");
  return { kit, schema: kit.buildClientSchema(await request(kit.getIntrospectionQuery())) };
}

export function Explorer() {
  const { run, result, error } = useAction(load);
  useEffect(() => void run(), []);
  return html`<${Page} title="Explorer" note="Everything on this dashboard comes from this API. Queries run with your key.">
    <${Loaded} query=${{ data: result, error, reload: run }}>${(loaded) => html`
      <${Console} ...${loaded} />
      <${Reference} ...${loaded} />`}
    <//>
  <//>`;
}

function Console({ kit, schema }) {
  const { server } = useWorkspace();
  const [box, editor, variables, stop] = [useRef(), useRef(), useRef(), useRef()];
  const [reply, setReply] = useState("");
  const [watching, setWatching] = useState(false);
  const show = (answer) => setReply(JSON.stringify(answer, null, 2));
  function halt() {
    stop.current?.();
    setWatching(false);
  }
  const running = useAction(async () => {
    halt();
    const query = editor.current.state.doc.toString();
    const values = JSON.parse(variables.current.value.trim() || "{}");
    if (kit.getOperationAST(kit.parse(query))?.operation !== "subscription") {
      return show(await post({ query, variables: values }));
    }
    setReply("Waiting for the first event…");
    setWatching(true);
    const onState = ({ message }) => message && setReply(message);
    stop.current = subscribe(query, () => values, { onData: (data) => show({ data }), onState });
  });

  useLayoutEffect(() => {
    const { tags } = kit;
    const colours = kit.HighlightStyle.define([
      { tag: [tags.keyword, tags.definitionKeyword], color: "var(--bad)" },
      { tag: [tags.propertyName, tags.attributeName], color: "var(--accent)" },
      { tag: [tags.variableName, tags.string, tags.number, tags.bool], color: "var(--good)" },
      { tag: tags.comment, color: "var(--muted)" },
    ]);
    editor.current = new kit.EditorView({
      doc: Object.values(EXAMPLES)[0],
      parent: box.current.attachShadow({ mode: "open" }),
      extensions: [
        kit.keymap.of([{ key: "Mod-Enter", run: () => Boolean(running.run()) }]),
        kit.basicSetup,
        kit.graphql(schema),
        kit.syntaxHighlighting(colours),
        kit.EditorView.theme(EDITOR_THEME),
        kit.EditorView.contentAttributes.of({ "aria-label": "Operation", tabindex: "0" }),
      ],
    });
    return () => {
      stop.current?.();
      editor.current.destroy();
    };
  }, []);

  const choose = ({ target }) =>
    editor.current.dispatch({ changes: { from: 0, to: editor.current.state.doc.length, insert: EXAMPLES[target.value] } });
  const actions = html`
    <${Choice} label="Example" options=${Object.keys(EXAMPLES).map((name) => [name, name])} onChange=${choose} />
    ${watching && html`<button type="button" onClick=${halt}>Stop</button>`}
    <button type="button" class="primary" title="Ctrl+Enter" aria-disabled=${running.busy} onClick=${() => running.run()}>Run</button>`;
  return html`<div class="columns console">
    <${Card} title="Query" note="Ctrl+Space completes." actions=${actions}>
      <div class="editor" ref=${box} />
      <label class="field"><span>Variables (JSON)</span>
        <textarea ref=${variables} rows="2" spellcheck=${false} defaultValue=${`{ "serverId": "${server.id}" }`} />
      </label>
    <//>
    <${Card} title="Answer">
      <${Problem} error=${running.error} />
      <${Code}>${reply || "Run a query to see its answer."}<//>
    <//>
  </div>`;
}

function Reference({ kit, schema }) {
  const [name, setName] = useState("Query");
  const type = schema.getType(name);
  const names = Object.keys(schema.getTypeMap()).filter((one) => !one.startsWith("__")).sort();
  const typeLink = (of) =>
    html`<button type="button" class="link" onClick=${() => setName(kit.getNamedType(of).name)}>${String(of)}</button>`;
  const member = ({ name, type, description }) => html`
    <code><strong>${name}</strong>${type && html`: ${typeLink(type)}`}</code> <span class="muted">${description}</span>`;
  const picker = html`<${Choice} label="Type" value=${name} options=${names.map((one) => [one, one])}
    onChange=${(event) => setName(event.target.value)} />`;
  return html`<${Card} title="Schema: ${name}" note=${type.description} actions=${picker}>
    <ul class="findings">
      ${(type.getValues?.() ?? Object.values(type.getFields?.() ?? {})).map((field) => html`
        <li>
          <p>${member(field)}</p>
          ${field.args?.map((argument) => html`<p class="argument">${member(argument)}</p>`)}
        </li>`)}
    </ul>
  <//>`;
}
