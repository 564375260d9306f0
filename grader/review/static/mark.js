// Marks one question across the class. Saving goes on behind the marker, who is brought back to anything that fails.
import { post } from "./review.js";

const $ = (id) => document.getElementById(id);
const question = $("marking").dataset.question;
const most = Number($("marking").dataset.points);
const items = [...document.querySelectorAll(".item")];
const tab = Math.random().toString(36);
const ITEM_KEYS = "asdfg";
const BANK_KEYS = "qwert";
const MAX_DOTS = 150;

let answers = [];
let current; // the answer on screen, as it stood when it was shown: a mark is saved against that
let others = {}; // student -> the marker who has that answer open
let edition; // changes with the gradebook
let bank = [];
let digits = "";
let shown = false; // no mark is taken for an answer that is not on screen yet
let asTyped = false;
let queue = Promise.resolve();
const trail = [];
const drafts = new Map(); // student -> what was entered, until it is saved
const saving = new Set();
const texts = new Map();

const get = async (page, values) => {
  const response = await fetch(`${page}?${new URLSearchParams({ question, ...values })}`);
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
};
const find = (student) => answers.find((answer) => answer.student === student);
const nameOf = (answer) => ($("hide").checked ? answer.alias : answer.name);
const waits = (answer) => answer.open && !saving.has(answer.student);
const entered = () => drafts.get(current.student) ?? { score: current.score, comment: current.comment, ticks: [] };

function say(id, text) {
  $(id).textContent = text;
  $(id).hidden = !text;
}

function textOf({ student, submission }) {
  const key = `${submission} ${student}`;
  if (!texts.has(key)) texts.set(key, get("answer", { student, submission }).catch(() => void texts.delete(key)));
  return texts.get(key);
}

// The answers that wait, from here round to here. Those that another marker has open come last.
function upcoming() {
  const start = current ? answers.indexOf(find(current.student)) + 1 : 0;
  const waiting = [...answers.slice(start), ...answers.slice(0, start)].filter(waits);
  return [...waiting.filter((a) => !(a.student in others)), ...waiting.filter((a) => a.student in others)];
}

async function show(answer, remember = true) {
  if (!answer) return;
  if (remember && current && current.student !== answer.student) trail.push(current.student);
  const mine = (current = { ...answer });
  [digits, shown] = ["", false];
  $("answer").classList.add("loading");
  draw();
  const text = await textOf(answer);
  if (mine !== current) return;
  $("answer").classList.remove("loading");
  $("answer").classList.toggle("typed", asTyped || answer.blank || !text);
  if (!text) $("answer").textContent = "The answer could not be fetched. Is rlgrade review still running?";
  else if (answer.blank) $("answer").textContent = "No answer was found, so it has 0. Press n to look in the notebook.";
  else if (asTyped) $("answer").textContent = text.source;
  else $("answer").innerHTML = text.html; // cleaned by render.py
  shown = Boolean(text);
  drawNotebook();
  upcoming().slice(0, 3).forEach(textOf);
  keepUp();
}

function drawNotebook() {
  const query = new URLSearchParams({ submission: current.submission, student: current.student });
  const address = `notebook?${query}#question-${$("marking").dataset.number}`;
  if (!$("notebook").hidden && $("notebook").getAttribute("src") !== address) $("notebook").src = address;
}

function draw() {
  const left = answers.filter(waits).length;
  $("left").textContent = left ? `${left} of ${answers.length} left` : `All ${answers.length} marked`;
  Object.assign($("progress"), { max: answers.length || 1, value: answers.length - left });
  $("done").hidden = left + saving.size > 0;
  $("sheet").hidden = !current;
  if (!current) return;
  const { score, comment, ticks } = entered();
  Object.assign($("who"), { textContent: nameOf(current), href: `student?id=${encodeURIComponent(current.student)}` });
  const unsaved = drafts.has(current.student) && !saving.has(current.student);
  $("place").textContent = unsaved ? "not saved yet" : current.marker ? `marked by ${current.marker}` : "";
  say("note", current.student in others ? `${others[current.student]} has this answer open too.` : current.note);
  for (const button of document.querySelectorAll("[data-score]")) button.ariaPressed = +button.dataset.score === score;
  items.forEach((item, n) => (item.ariaPressed = ticks.includes(n)));
  if ($("comment").value !== comment) $("comment").value = comment;
  drawBank();
  drawDots();
}

// Comments keep their keys as more are written, so the marker's fingers can learn them.
function drawBank() {
  const uses = new Map();
  for (const { comment } of answers) {
    for (const line of comment.split("\n").filter(Boolean)) uses.set(line, (uses.get(line) ?? 0) + 1);
  }
  const top = [...uses.keys()].sort((a, b) => uses.get(b) - uses.get(a) || bank.includes(b) - bank.includes(a));
  top.length = Math.min(top.length, BANK_KEYS.length);
  const fresh = top.filter((line) => !bank.includes(line));
  bank = [...bank.map((line) => (top.includes(line) ? line : fresh.shift())), ...fresh].filter(Boolean);
  $("bank").replaceChildren(
    ...bank.map((line, n) => {
      const button = document.createElement("button");
      button.dataset.key = BANK_KEYS[n];
      button.append(Object.assign(document.createElement("kbd"), { textContent: BANK_KEYS[n] }), ` ${line}`);
      return button;
    }),
  );
}

// In a large class, only the stretch that the marker is in.
function drawDots() {
  const start = Math.floor(Math.max(answers.indexOf(find(current.student)), 0) / MAX_DOTS) * MAX_DOTS;
  const stretch = answers.slice(start, start + MAX_DOTS);
  while ($("dots").children.length > stretch.length) $("dots").lastChild.remove();
  stretch.forEach((answer, n) => {
    const dot = $("dots").children[n] ?? $("dots").appendChild(document.createElement("button"));
    const score = saving.has(answer.student) ? drafts.get(answer.student)?.score : answer.score;
    const tone = answer.blank && !score ? "blank" : score === most ? "passed" : score ? "partial" : "failed";
    const className = `${waits(answer) ? "" : tone} ${answer.student === current.student ? "here" : ""}`;
    const [title, textContent] = [nameOf(answer), waits(answer) ? "" : String(score)];
    if (dot.className !== className || dot.title !== title || dot.textContent !== textContent) {
      Object.assign(dot, { className, title, textContent, tabIndex: -1 });
    }
    dot.onclick = () => show(find(answer.student));
  });
}

function enter(change) {
  if (!shown) return;
  drafts.set(current.student, { ...entered(), ...change });
  draw();
}

function tick(n) {
  if (n >= items.length) return;
  const before = entered().ticks;
  const ticks = before.includes(n) ? before.filter((other) => other !== n) : [...before, n];
  enter({ ticks, score: ticks.reduce((sum, other) => sum + Number(items[other].dataset.worth), 0) });
}

function type(digit) {
  digits = Number(digits + digit) <= most ? digits + digit : digit;
  if (Number(digits) <= most) enter({ score: Number(digits), ticks: [] });
  else say("saved", `The most is ${most}.`);
}

function save() {
  if (!shown) return;
  const [answer, draft] = [current, entered()];
  if (!drafts.has(answer.student) && !answer.open) return show(upcoming()[0]);
  if (draft.score === null) return say("saved", `Give it 0 to ${most} points first.`);
  drafts.set(answer.student, draft);
  saving.add(answer.student);
  say("problem", "");
  $("comment").blur();
  queue = queue.then(() => send(answer, draft));
  show(upcoming()[0]);
  draw();
}

const savedAs = new Map(); // `version student` -> the version that this tab's own save made of it

async function send(answer, draft) {
  const { student, submission } = answer;
  let { version } = answer;
  while (savedAs.has(`${version} ${student}`)) version = savedAs.get(`${version} ${student}`);
  const fields = { subject: question, seen: `${version} ${submission} ${student}`, points: draft.score };
  if (answer.blank) fields.reason = "No answer was found, and a marker judged it from the notebook.";
  try {
    const state = await post("marks", { ...fields, comment: draft.comment });
    savedAs.set(`${version} ${student}`, state.version);
    Object.assign(find(student) ?? {}, state);
    if (drafts.get(student) === draft) drafts.delete(student);
    saving.delete(student);
    if (current.student === student && !drafts.has(student)) show(find(student));
    say("saved", `Saved ${draft.score} for ${nameOf(answer)}.`);
  } catch (error) {
    await reload().catch(() => {});
    saving.delete(student);
    const advice = error.conflict ? "Press Enter to save yours instead, or Esc to drop yours." : "Enter tries again.";
    await show(find(student));
    say("problem", `Your mark for ${nameOf(answer)} is not saved. ${error.message} ${advice}`);
  }
  draw();
}

async function reload() {
  const known = new Map(answers.map((answer) => [answer.student, answer]));
  // A list that was asked for before a save must not undo it.
  const newer = (answer) => (known.get(answer.student)?.version > answer.version ? known.get(answer.student) : answer);
  answers = (await get("answers")).map(newer);
}

async function keepUp(withList = false) {
  try {
    const news = await post("here", { tab, question, student: current?.student ?? "" });
    const alone = !Object.keys(news.others).length;
    others = news.others;
    if (news.edition !== edition && (withList || !alone)) {
      edition = news.edition;
      await reload();
    }
    draw();
  } catch {
    // The next save says what is wrong.
  }
}

function press(key) {
  if (/^\d$/.test(key)) return type(key);
  digits = "";
  if (key.length === 1 && ITEM_KEYS.includes(key)) return tick(ITEM_KEYS.indexOf(key));
  if (key.length === 1 && BANK_KEYS.includes(key)) {
    const [line, lines] = [bank[BANK_KEYS.indexOf(key)], entered().comment.split("\n").filter(Boolean)];
    const toggled = lines.includes(line) ? lines.filter((other) => other !== line) : [...lines, line];
    return line && enter({ comment: toggled.join("\n") });
  }
  const step = (by) => answers.at((answers.indexOf(find(current.student)) + by) % answers.length);
  switch (key) {
    case "Enter":
      return save();
    case "Escape":
      drafts.delete(current.student);
      say("problem", "");
      return show(find(current.student));
    case "j":
    case "ArrowRight":
      return show(step(1));
    case "k":
    case "ArrowLeft":
      return show(find(trail.pop()) ?? step(-1), false);
    case "c":
      return $("comment").focus();
    case "h":
      return $("hide").click();
    case "p":
      asTyped = !asTyped;
      return show(current);
    case "n":
      $("notebook").hidden = !$("notebook").hidden;
      return drawNotebook();
    default:
      return false;
  }
}

document.addEventListener("keydown", (event) => {
  if (!current || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target === $("marker") || (event.key === "Enter" && event.target.matches("a"))) return;
  if (event.target === $("comment")) {
    if (event.key === "Escape") $("comment").blur();
    if (event.key !== "Enter" || event.shiftKey) return;
  }
  if (event.repeat && event.key === "Enter") return;
  if (press(event.key.length === 1 ? event.key.toLowerCase() : event.key) !== false) event.preventDefault();
});
$("marking").addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.score) enter({ score: Number(button.dataset.score), ticks: [] });
  else if (button?.dataset.worth) tick(items.indexOf(button));
  else if (button?.dataset.key) press(button.dataset.key);
  else if (button === $("save")) save();
});
$("comment").addEventListener("input", () => enter({ comment: $("comment").value }));
$("hide").addEventListener("change", draw);
addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

await Promise.all([reload(), keepUp()]);
draw();
// A second marker starts somewhere else in the class, so that the two do not keep meeting.
const free = upcoming().filter((answer) => !(answer.student in others));
show(free[Object.keys(others).length ? Math.floor(Math.random() * free.length) : 0] ?? upcoming()[0] ?? answers[0]);
setInterval(() => keepUp(true), 5000);
