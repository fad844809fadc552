// Accepting recordings: a button where a server takes approvals, and a command to copy where none does.

/** `scope` is "job", "group" or "batch". Fires "approved" on the document when entries have changed. */
function approveControl(scope, members) {
  const ids = members.map((entry) => entry.id).filter(Boolean);
  if (!batch.approveUrl) {
    const command = `farm approve ${scope === "batch" ? batch.id : ids.join(" ")}`;
    return copyButton(command, {
      "data-approve": scope,
      title: `Copy the command that approves this ${scope}`,
    });
  }
  const label = {
    job: "Approve",
    group: `Approve all ${ids.length.toLocaleString("en")}`,
    batch: "Approve batch",
  };
  const onclick = async () => {
    button.disabled = true;
    await approve(ids, scope === "batch");
    button.disabled = false;
  };
  const tag = scope === "job" ? "button.primary" : "button";
  const button = el(tag, { "data-approve": scope, onclick }, icon("check"), label[scope]);
  return button;
}

/** Only an approval of the whole batch, which names no job, also drops the missing ones. */
async function approve(ids, whole) {
  let response;
  try {
    response = await fetch(batch.approveUrl, {
      method: "POST",
      credentials: "same-origin",
      // A redirect, as to a sign-in page, must not read as an approval.
      redirect: "error",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ jobs: whole ? [] : ids }),
    });
  } catch {
    return say("No answer from the farm. Reload to sign in again, or try later.", "failed");
  }
  const answer = await response.json().catch(() => null);
  if (!response.ok || !Array.isArray(answer?.approved)) {
    const why = [answer?.detail, answer?.title].find((text) => typeof text === "string");
    return say(`Not approved: ${why ?? `the server answered ${response.status}.`}`, "failed");
  }
  const accepted = new Set(ids);
  for (const { id } of answer.skipped ?? []) accepted.delete(id);
  const removed = new Set(answer.removed);
  for (const entry of entries) {
    entry.approved ||= entry.id ? approvable(entry) && accepted.has(entry.id) : removed.has(entry.name);
  }
  document.dispatchEvent(new Event("approved"));
  say(describeApproval(answer), answer.skipped?.length ? "changed" : "same");
}

function describeApproval({ approved, baseline, removed = [], skipped = [] }) {
  const lines = [`Approved ${counted(approved.length, "job")}${baseline ? ` into ${baseline}` : ""}.`];
  if (removed.length) lines.push(`Removed ${counted(removed.length, "missing job")}.`);
  if (skipped.length) lines.push(`Skipped ${counted(skipped.length, "job")}:`);
  lines.push(...skipped.slice(0, 5).map(({ name, reason }) => `${name}: ${reason}`));
  return lines.join("\n");
}

function copyButton(text, attributes) {
  const code = el("code", null, text);
  const onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      say("Copied.", "same");
    } catch {
      // Plain HTTP and sandboxed frames have no clipboard.
      getSelection().selectAllChildren(code);
      say("Selected: copy it with Ctrl+C or ⌘C.", "changed");
    }
  };
  return el("button.command", { title: "Copy", onclick, ...attributes }, code, icon("copy"));
}

/** Good news leaves by itself. Anything else stays until it is dismissed. */
function say(text, tone) {
  const note = el(".toast", { "data-status": tone }, el("span.dot"), el("p", null, text));
  note.append(iconButton("close", "Dismiss", () => note.remove()));
  fill(byId("answer"), note);
  if (tone === "same") setTimeout(() => note.remove(), 5000);
}
