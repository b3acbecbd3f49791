// The same table as text, for those who know the column language, and as a command.

import { param, params, type } from "../lib/address.js";
import { server } from "../lib/server.js";
import { html, useRef, useState } from "../lib/view.js";
import { Input } from "../parts/controls.js";

function Command({ text }) {
  const [copied, setCopied] = useState();
  const line = useRef();
  function copy() {
    // Without HTTPS there is no clipboard, and the selection is left to copy by hand.
    getSelection().selectAllChildren(line.current);
    navigator.clipboard?.writeText(text).then(() => setCopied(text), () => {});
  }
  return html`
    <pre id="command" ref=${line}>${text}</pre>
    <div class="actions">
      <button type="button" onClick=${copy}>Copy command</button>
      <small role="status">
        ${copied === text && "Copied. "}
        ${server.info.paths.store ? "Run it where the server was started." : "This server does not tell its paths, so put in your own."}
      </small>
    </div>`;
}

export function TextForm({ columns, command, mistake }) {
  const conditions = params("where");
  // An empty field at the end takes a further condition.
  const fields = conditions.at(-1) === "" ? conditions : [...conditions, ""];
  const changeCondition = (index, text) => {
    const changed = fields.with(index, text);
    type({ where: changed.slice(0, changed.findLastIndex(Boolean) + 1) });
  };
  return html`
    <section id="text" data-anchor="text">
      <h2>The same as text</h2>
      <${Input} name="class" label="Class" placeholder="Q515" value=${params("class").join()} error=${mistake("class")} onInput=${(text) => type({ class: text })} />
      ${fields.map((text, index) => html`
        <${Input} name="where" label=${index ? `Condition ${index + 1}` : "Condition"} placeholder="P1082>100000 and enwiki" value=${text}
          error=${mistake(`where ${index}`)} onInput=${(text) => changeCondition(index, text)} />`)}
      ${(!param("long") || param("columns")) && html`
        <${Input} name="columns" label="Columns" hint="Such as id, label@de, enwiki.title, P625.lat or country=P17.label:one" value=${columns}
          error=${mistake("columns")} onInput=${(text) => type({ columns: [text] })} />`}
      <${Command} text=${command} />
    </section>`;
}
