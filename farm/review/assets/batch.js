// The batch's data, as farm/review/document.py wrote it.

const batch = JSON.parse(byId("overview").textContent);

/** Jobs and missing identities, worst first. */
const entries = [];
for (const group of batch.groups) {
  for (const entry of group) {
    Object.assign(entry, { place: entries.length, group });
    entry.anchor = entry.id ? `job=${encodeURIComponent(entry.id)}` : `missing=${entry.place}`;
    entries.push(entry);
  }
}

const blocks = new Map();

function detailsOf(entry) {
  const number = Math.floor(entry.place / batch.block);
  if (!blocks.has(number)) blocks.set(number, JSON.parse(byId(`details-${number}`).textContent));
  return blocks.get(number)[entry.place % batch.block];
}

function matches(entry, words) {
  entry.text ??= [entry.name, entry.url, entry.device, entry.reason, entry.id, entry.status]
    .join(" ")
    .toLowerCase();
  return words.every((word) => entry.text.includes(word));
}

/** Whether approving it would change the baseline. */
const approvable = (entry) => ["changed", "flaky", "new"].includes(entry.status) && !entry.approved;
