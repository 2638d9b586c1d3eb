// The keys that work on every page. Inside a text, undo is the text's own.
document.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
  const isInText = event.target.closest("input, textarea, .cm-editor");
  const key = event.key.toLowerCase();
  if (key === "k") {
    emitEvent("key_search");
  } else if (key === "s") {
    document.activeElement.blur(); // which sends what was being typed
    setTimeout(() => location.assign("/review"), 100);
  } else if ((key === "z" || key === "y") && !isInText) {
    emitEvent(key === "y" || event.shiftKey ? "key_redo" : "key_undo");
  } else {
    return;
  }
  event.preventDefault();
});
