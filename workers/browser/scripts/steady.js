// Runs first in every document on the stepped clock. Virtual time already governs Date and timers;
// this brings the rest of what a page can see of time and chance into line.
({ seed, frameMs, shiftMs, mostSpins, binding }) => {
  const tell = (news) => globalThis[binding]?.(JSON.stringify(news));
  const report = (reason) => tell({ needsLive: reason });
  const dateNow = Date.now;
  const born = dateNow();
  const nativeTimeout = setTimeout;

  let state = seed | 0;
  Math.random = () => {
    let bits = (state = (state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  };

  // Time stands still within a task, so a loop that waits for it would never end.
  let lastRead = 0, reads = 0;
  Date.now = () => {
    const now = dateNow();
    reads = now === lastRead ? reads + 1 : 0;
    lastRead = now;
    if (reads > 2e6) {
      report("the page waits for the clock in a busy loop");
      throw new Error("page time stands still");
    }
    return now;
  };
  // Chromium adds random jitter to these.
  const elapsed = () => Date.now() - born;
  performance.now = elapsed;
  Object.defineProperty(performance, "timeOrigin", { value: born });
  const stamps = new WeakMap();
  Object.defineProperty(Event.prototype, "timeStamp", {
    get() {
      if (!stamps.has(this)) stamps.set(this, elapsed());
      return stamps.get(this);
    },
  });

  // Several frames may be drawn at one page time. The page is called back on the first alone.
  const nativeFrame = requestAnimationFrame.bind(window);
  const waiting = new Map();
  let lastId = 0, served = -1, scheduled = false;
  const schedule = () => {
    if (!scheduled) nativeFrame(serve);
    scheduled = true;
  };
  const serve = () => {
    scheduled = false;
    const now = elapsed();
    if (now === served) return schedule();
    served = now;
    for (const [id, callback] of [...waiting]) {
      try {
        if (waiting.delete(id)) callback(now);
      } catch (error) {
        reportError(error);
      }
    }
  };
  window.requestAnimationFrame = (callback) => (waiting.set(++lastId, callback), schedule(), lastId);
  window.cancelAnimationFrame = (id) => void waiting.delete(id);
  window.requestIdleCallback = (callback) =>
    nativeTimeout(() => {
      let left = 50;
      callback({ didTimeout: false, timeRemaining: () => Math.max(0, (left -= 0.1)) });
    }, 1);
  window.cancelIdleCallback = clearTimeout.bind(window);

  // The clock waits for requests between frames. Handing each answer over a frame after it was asked for
  // makes answers come whole and in the order of asking, whichever the server sent first.
  const nativeFetch = fetch;
  window.fetch = function (...request) {
    const answer = nativeFetch.apply(this, request).then((response) => {
      // Chromium reports a fetch as finished only once its body has been read.
      response.clone().body?.pipeTo(new WritableStream()).catch(() => {});
      return response;
    });
    answer.catch(() => {});
    return new Promise((resolve) => nativeTimeout(() => resolve(answer), frameMs + 1));
  };

  // Storage and codecs answer from other threads, in real time. Page time moves only when the page is idle,
  // so it is kept busy until they have, for about a second at most.
  const pending = new Set(), { port1, port2 } = new MessageChannel();
  let spins = 0, churn = 1;
  port1.onmessage = () => {
    if (++spins > mostSpins) pending.clear();
    if (!pending.size) return void (spins = 0);
    for (let turn = 0; turn < 2e5; turn++) churn = Math.imul(churn, 31) + turn;
    port2.postMessage(null);
  };
  const holdTime = () => {
    if (!spins) port2.postMessage((spins = 1));
    const release = () => void pending.delete(release);
    pending.add(release);
    return release;
  };
  const awaited = (owner, names, ends) => {
    for (const name of names) {
      const start = owner?.[name];
      if (!start) continue;
      owner[name] = function (...args) {
        const work = start.apply(this, args), release = holdTime();
        if (!ends) return work.finally(release);
        ends.forEach((type) => work.addEventListener(type, release));
        return work;
      };
    }
  };
  awaited(IDBFactory.prototype, ["open", "deleteDatabase"], ["success", "error", "blocked"]);
  awaited(IDBDatabase.prototype, ["transaction"], ["complete", "abort"]);
  awaited(globalThis.CacheStorage?.prototype, ["open", "match", "has", "keys"]);
  awaited(globalThis.Cache?.prototype, ["match", "matchAll", "keys"]);
  awaited(globalThis.SubtleCrypto?.prototype, ["digest", "importKey", "decrypt", "verify", "sign"]);
  awaited(Blob.prototype, ["text", "arrayBuffer"]);
  awaited(WebAssembly, ["compile", "instantiate"]);
  awaited(window, ["createImageBitmap"]);

  // The page's date may be weeks behind the real one, which servers and the cookie jar still go by.
  const cookie = Object.getOwnPropertyDescriptor(Document.prototype, "cookie");
  const realExpiry = (time) => (time > dateNow() ? Math.max(time + shiftMs, time) : 0);
  Object.defineProperty(Document.prototype, "cookie", {
    ...cookie,
    set(text) {
      const shifted = String(text).replace(/(;\s*expires=)([^;]*)/i, (whole, key, date) => {
        const time = Date.parse(date);
        return Number.isNaN(time) ? whole : key + new Date(realExpiry(time)).toUTCString();
      });
      cookie.set.call(this, shifted);
    },
  });
  if (globalThis.CookieStore) {
    const set = CookieStore.prototype.set;
    CookieStore.prototype.set = function (first, ...rest) {
      return set.call(this, first?.expires ? { ...first, expires: realExpiry(+first.expires) } : first, ...rest);
    };
  }
  // A timer for a fresh token's expiry can then overflow 32 bits, and would fire at once.
  for (const name of ["setTimeout", "setInterval"]) {
    const start = window[name].bind(window);
    window[name] = (handler, ms, ...rest) =>
      start(handler, ms >= 2 ** 31 && ms - shiftMs < 2 ** 31 ? 2 ** 31 - 1 : ms, ...rest);
  }

  const noticeVideo = ({ type, target }) => {
    if (target instanceof HTMLVideoElement && (type === "play" || target.autoplay)) report("the page plays a video");
  };
  const watch = (root) => (["play", "loadstart"].forEach((type) => root.addEventListener(type, noticeVideo, true)), root);
  watch(window);
  const { attachShadow } = Element.prototype, { play } = HTMLMediaElement.prototype;
  Element.prototype.attachShadow = function (options) {
    return watch(attachShadow.call(this, options));
  };
  HTMLMediaElement.prototype.play = function () {
    noticeVideo({ type: "play", target: this });
    return play.call(this);
  };

  addEventListener("focusin", () => tell({ focused: true }), { capture: true, once: true });

  // The empty key press with which the clock flushes a mouse move is not for the page.
  addEventListener("keypress", (event) => event.charCode || event.stopImmediatePropagation(), true);
}
