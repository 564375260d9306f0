// What every page does: the settings in its header, sending forms without losing what was typed, and the class list.
const $ = (id) => document.getElementById(id);

// Cookies, because they outlast the port, which is new each time.
function remember(name, value) {
  document.cookie = `rlgrade-${name}=${encodeURIComponent(value)}; path=/; max-age=15000000; samesite=strict`;
}

export async function post(address, fields) {
  let response;
  try {
    response = await fetch(address, { method: "POST", body: new URLSearchParams(fields) });
  } catch {
    throw new Error("rlgrade review is no longer running.");
  }
  if (response.status === 403) throw new Error("rlgrade review was restarted. Open the new address that it printed.");
  if (!response.ok) throw Object.assign(new Error(await response.text()), { conflict: response.status === 409 });
  return response.json();
}

$("marker").addEventListener("input", (event) => remember("marker", event.target.value));
$("hide").addEventListener("change", (event) => {
  remember("hide", event.target.checked ? "1" : "0");
  if (!$("marking")) location.reload();
});

// A save reloads the page, so what was typed into its other forms is carried over, with what it was typed against.
const forms = [...document.forms];
const typed = new Set();
const nameOf = (form) => {
  const student = form.querySelector("[name=seen]")?.value.split(" ").slice(2);
  return [location.search, form.elements.subject?.value, student].join();
};
const fieldsOf = (form) => [...form.elements].filter((field) => field.name);
const drafts = JSON.parse(sessionStorage.getItem("drafts") ?? "{}");
sessionStorage.removeItem("drafts");

for (const form of forms) {
  const draft = drafts[nameOf(form)];
  if (draft?.length === fieldsOf(form).length) {
    fieldsOf(form).forEach((field, n) => Object.assign(field, draft[n]));
    for (let box = form; (box = box.parentElement.closest("details")); ) box.open = true;
    typed.add(form);
  }
  form.addEventListener("input", () => typed.add(form));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const fields = new FormData(form);
    if (event.submitter?.name === "withdraw") for (const name of ["points", "comment", "reason"]) fields.delete(name);
    form.querySelector(".notice")?.remove();
    try {
      await post(form.getAttribute("action"), fields);
    } catch (error) {
      const advice = error.conflict ? " Copy what you typed, and reload to see the change." : "";
      const notice = { className: "notice whole", role: "alert", textContent: `Not saved. ${error.message}${advice}` };
      form.append(Object.assign(document.createElement("p"), notice));
      return;
    }
    typed.delete(form);
    const kept = [...typed].map((f) => [nameOf(f), fieldsOf(f).map(({ value, checked }) => ({ value, checked }))]);
    sessionStorage.setItem("drafts", JSON.stringify(Object.fromEntries(kept)));
    location.reload();
  });
}

if ($("list")) {
  const body = $("list").tBodies[0];
  const rows = [...body.rows];
  const filter = () => {
    const words = $("find").value.toLowerCase().split(" ");
    for (const row of rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
  };
  $("find").addEventListener("input", filter);
  $("find").addEventListener("keydown", (event) => {
    if (event.key === "Enter") rows.find((row) => !row.hidden)?.querySelector("a").click();
  });
  filter();
  const order = new Intl.Collator(undefined, { numeric: true });
  for (const heading of $("list").tHead.rows[0].cells) {
    heading.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of heading.parentElement.cells) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const text = (row) => row.cells[heading.cellIndex].textContent;
      body.append(...rows.sort((a, b) => sign * order.compare(text(a), text(b))));
    });
  }
}
