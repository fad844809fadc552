// Runs a user's script. A promise cannot be awaited here, since on the stepped clock it may need time to pass:
// its outcome is left on the window, to be collected by a call with no script.
({ script, truth }) => {
  const slot = Symbol.for("farm.eval");
  if (script === null) return globalThis[slot] ?? { error: "the page navigated before the script finished" };
  const text = (value) => {
    if (truth) return Boolean(value);
    if (value === undefined || typeof value === "string") return value ?? null;
    if (value instanceof Node) return value.outerHTML ?? value.textContent;
    try {
      return JSON.stringify(value) ?? String(value);
    } catch {
      return String(value);
    }
  };
  // Compiling first finds scripts that are a function's body, with `return` or `await`, and runs nothing twice.
  let code = script;
  const compiles = (body) => {
    try {
      (0, eval)(`throw 0;\n${body}`);
    } catch (thrown) {
      return thrown === 0;
    }
  };
  if (!compiles(script)) {
    const forms = [`(async () => (${script}\n))()`, `(async () => {${script}\n})()`];
    code = forms.find(compiles) ?? script;
  }
  try {
    let value = (0, eval)(code);
    if (truth && typeof value === "function") value = value();
    if (typeof value?.then !== "function") return { value: text(value) };
    globalThis[slot] = { pending: true };
    value.then(
      (result) => (globalThis[slot] = { value: text(result) }),
      (error) => (globalThis[slot] = { error: String(error) }),
    );
    return globalThis[slot];
  } catch (error) {
    return { error: String(error) };
  }
}
