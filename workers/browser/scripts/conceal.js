// `hide` and `mask`, as a constructed style sheet, which no Content-Security-Policy blocks.
({ hide, mask, binding }) => {
  const sheet = new CSSStyleSheet();
  const add = (selector, rule) => {
    if (CSS.supports(`selector(:not(${selector}))`)) sheet.insertRule(`:is(${selector})${rule}`);
    else globalThis[binding]?.(JSON.stringify({ badSelector: selector }));
  };
  for (const selector of hide) add(selector, "{ opacity: 0 !important; transition: none !important }");
  for (const selector of mask) {
    add(selector, "{ background: #888 !important; filter: contrast(0) !important; overflow: clip !important }");
  }
  const adopt = (root) => (root.adoptedStyleSheets.includes(sheet) || root.adoptedStyleSheets.push(sheet), root);
  adopt(document);
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    return adopt(attachShadow.call(this, options));
  };
  // Component libraries replace the whole list.
  for (const { prototype } of [Document, ShadowRoot]) {
    const sheets = Object.getOwnPropertyDescriptor(prototype, "adoptedStyleSheets");
    Object.defineProperty(prototype, "adoptedStyleSheets", {
      ...sheets,
      set(list) {
        sheets.set.call(this, list);
        adopt(this);
      },
    });
  }
}
