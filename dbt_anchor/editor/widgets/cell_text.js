// The one text editor, for a grid's cell and a form's field. The server says what it offers.
import * as CM from "nicegui-codemirror";

function press(view, key, more = {}) {
  return CM.runScopeHandlers(view, new KeyboardEvent("keydown", { key, ...more }), "editor");
}

export function showOffers(view) {
  press(view, " ", { ctrlKey: true });
}

function offers(place, first, onPick) {
  return async (context) => {
    const text = context.state.doc.toString();
    const body = JSON.stringify({ ...place(), before: text.slice(0, context.pos), after: text.slice(context.pos) });
    const answer = await fetch("/suggestions", { method: "POST", body, headers: { "content-type": "application/json" } });
    if (!answer.ok) return null;
    const { typed, offers } = await answer.json();
    const from = context.pos - typed.length;
    const options = offers.map(({ label, detail, text }, index) => ({
      label,
      detail,
      sortText: String(index).padStart(6, "0"),
      apply(view, _, start, end) {
        const selection = { anchor: start + text.length };
        view.dispatch({ changes: { from: start, to: end, insert: text }, selection });
        if (text.endsWith(".")) setTimeout(() => showOffers(view)); // a path goes on after a tie
        onPick?.();
      },
    }));
    if (text !== first || from > 0 || !text) return { from, options };
    // An untouched cell is a drop-down: it lists every choice, with its own first so that Enter keeps it.
    const own = options.find((option) => option.label === text);
    return own ? { from, options: [own, ...options.filter((option) => option !== own)], filter: false } : null;
  };
}

// `onEnter` makes it a one-line editor, in which Shift+Enter breaks the line.
export function textEditor(parent, { text, label, isSql, isLocked, isUntouched = true, place, onChange, onEnter, onBlur }) {
  const source = offers(place, isUntouched ? text : null, isSql ? null : onEnter);
  const language = new CM.Compartment();
  const hasOffer = () => document.querySelector(".cm-tooltip-autocomplete [aria-selected]");
  const keys = [{ key: "Tab", run: (view) => Boolean(hasOffer()) && isTyped && press(view, "Enter") && isSql }];
  if (onEnter) keys.push({ key: "Enter", run: () => (onEnter(), true), shift: CM.insertNewline });
  let isTyped = !isUntouched;
  const view = new CM.EditorView({
    parent,
    doc: text,
    selection: { anchor: text.length },
    extensions: [
      CM.Prec.high(CM.keymap.of(keys)),
      CM.basicSetup,
      CM.EditorState.languageData.of(() => [{ autocomplete: source, closeBrackets: { brackets: [] } }]),
      CM.EditorState.readOnly.of(Boolean(isLocked)),
      CM.EditorView.lineWrapping,
      CM.EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }), // by which the grid knows that it has the focus
      CM.tooltips({ parent: document.body }),
      language.of([]),
      CM.EditorView.updateListener.of((update) => {
        if (update.transactions.some((change) => change.docChanged && !change.annotation(CM.Transaction.remote))) {
          isTyped = true;
          onChange?.();
        }
      }),
      CM.EditorView.domEventHandlers({ blur: () => void onBlur?.() }),
    ],
  });
  if (isSql) {
    // Only the colours: the language's own offers are hundreds of keywords.
    const sql = CM.languages.find((item) => item.name === "SQL");
    sql.load().then((support) => view.dispatch({ effects: language.reconfigure(support.language) }));
  }
  return view;
}

export function replaceText(view, insert) {
  const annotations = [CM.Transaction.remote.of(true), CM.Transaction.addToHistory.of(false)];
  view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, annotations });
}
