// Keeping a page up to date by fetching it again, and showing its times in the reader's zone.

const EVERY_MS = 1500;

function localized(main) {
  for (const time of main.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
  return main;
}

async function refresh(main) {
  const response = await fetch(location.href, { headers: { Accept: "text/html" } }).catch(() => null);
  if (response?.status === 401) return location.reload();
  document.getElementById("stale").hidden = Boolean(response?.ok);
  if (!response?.ok) return;
  const text = await response.text();
  // It has become another kind of page, as a batch does when it ends.
  if (!/<main\sdata-live>/.test(text)) return location.reload();
  const next = new DOMParser().parseFromString(text, "text/html").querySelector("main");
  if (localized(next).innerHTML === main.innerHTML) return;
  const focused = document.activeElement.id;
  main.replaceChildren(...next.childNodes);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

const main = localized(document.querySelector("main"));
while ("live" in main.dataset) {
  await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
  // Replacing the page would end a selection, or swallow a click that has begun.
  const inUse = !getSelection().isCollapsed || main.matches(":active");
  if (!document.hidden && !inUse) await refresh(main).catch(() => null);
}
