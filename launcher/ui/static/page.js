// The server holds all the state and renders each panel. This sends what the person does, and draws the reply.
import { draw, follow, whenFramed } from "./panels.js";
import { chooseFiles, save, takeDrops, uploaded, whenUploaded } from "./files.js";

const $ = (id) => document.getElementById(id);
const [question, notice, notes] = [$("question"), $("notice"), $("notes")];
const IDLE_MILLISECONDS = 2000;

let conversation = new URLSearchParams(location.search).get("c") ?? "";
let seen = {};
let visit = "";
let polling = new AbortController();

function tell(text, kind = "problem") {
  Object.assign(notice, { textContent: text, className: kind, hidden: !text });
}

async function post(path, body, signal) {
  const reply = await fetch(path, { method: "POST", body: JSON.stringify(body), signal });
  // The server was restarted. Without cookies a reload would never end.
  if (reply.status === 401 && seen.live) location.reload();
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

function show(view) {
  if (view.ended) tell(view.ended);
  ({ visit, conversation } = view);
  const address = conversation ? `/?c=${conversation}` : "/";
  if (address !== location.pathname + location.search) history.replaceState(null, "", address);
  document.title = view.title;
  $("ask").hidden = view.asking;
  $("stop").hidden = !view.asking;
  question.placeholder = conversation ? "Ask a follow-up" : "Ask about your data";
  seen = view.versions;
  for (const [name, html] of Object.entries(view.panels)) draw($(name), html);
  follow();
}

// While something runs, the server holds each request until there is news, for a second at most.
async function refresh() {
  polling.abort();
  const { signal } = (polling = new AbortController());
  while (!signal.aborted) {
    let busy = false;
    try {
      const view = await post("/view", { conversation, seen, visit, words: $("search").value }, signal);
      if (signal.aborted) return;
      $("lost").hidden = true;
      show(view);
      busy = view.busy;
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof TypeError) $("lost").hidden = false;
      else tell(error.message);
    }
    // A browser has six connections to a server, so a hidden tab holds none.
    if (!busy || document.hidden) await new Promise((resolve) => setTimeout(resolve, IDLE_MILLISECONDS));
  }
}

// Resolves to whether it worked. One at a time, since each may move the page to another conversation.
let acting = Promise.resolve();
function act(action, fields = {}) {
  return (acting = acting.then(async () => {
    try {
      const done = await post("/act", { conversation, action, ...fields });
      if (action === "start") return true;
      tell(done.message, "done");
      if (action === "dismiss") visit = "";
      if (conversation && !done.conversation) history.pushState(null, "", "/");
      conversation = done.conversation;
      return true;
    } catch (error) {
      tell(error instanceof TypeError ? "Quill did not get that. Check that it still runs." : error.message);
      return false;
    } finally {
      refresh();
    }
  }));
}

function open(address) {
  conversation = address;
  tell("");
  if ($("side").matches(":popover-open")) $("side").hidePopover();
  refresh();
  if (!address) act("start");
}

addEventListener("popstate", () => open(new URLSearchParams(location.search).get("c") ?? ""));
document.addEventListener("visibilitychange", () => document.hidden || refresh());
$("search").addEventListener("input", refresh);

addEventListener("click", (event) => {
  const target = event.target.closest("a, button");
  if (!target) return;
  const { action, value, request, confirm: warning, open: address } = target.dataset;
  if (target.download) {
    event.preventDefault();
    save(target).catch((error) => tell(error.message));
  } else if (address !== undefined && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    history.pushState(null, "", target.href);
    open(address);
  } else if ("choose" in target.dataset) chooseFiles();
  else if ("close" in target.dataset) target.closest("dialog").close();
  else if (action && (!warning || confirm(warning))) act(action, { value, request });
});

$("live").addEventListener("submit", (event) => {
  event.preventDefault();
  act("reply", { request: event.target.dataset.request, value: event.target.elements.reply.value });
});

// What is typed outlives a reload. A browser may deny storage to a frame.
function type(text) {
  if (question.value !== text) question.value = text;
  question.style.height = "auto";
  question.style.height = `${question.scrollHeight}px`;
  try {
    sessionStorage.quillQuestion = text;
  } catch {}
}

let started = null;
question.addEventListener("input", () => {
  type(question.value);
  // A past conversation gets its sandbox back while the question is typed.
  if (started !== conversation && !question.value.startsWith("/")) {
    started = conversation;
    act("start");
  }
});
question.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("composer").requestSubmit();
});
$("composer").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (question.readOnly) return;
  question.readOnly = true;
  // An answer from some of the files would pass for one from all.
  if ((await uploaded()) && (await act("ask", { value: question.value }))) type("");
  question.readOnly = false;
  started = null;
});

$("open-notes").addEventListener("click", async () => {
  try {
    const { text } = await post("/notes", {});
    Object.assign(notes.querySelector("textarea"), { value: text, defaultValue: text });
    notes.dataset.was = text;
    notes.querySelector(".problem").hidden = true;
    notes.showModal();
  } catch (error) {
    tell(error.message);
  }
});
notes.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    await post("/notes", { was: notes.dataset.was, text: event.target.elements.text.value });
    notes.close();
  } catch (error) {
    Object.assign(notes.querySelector(".problem"), { textContent: error.message, hidden: false });
  }
});

whenUploaded(async (ids, refusals) => {
  const added = ids.length > 0 && (await act("add", { value: ids.join(" ") }));
  if (refusals.length) tell(refusals.join("\n"));
  return added && !refusals.length;
});
whenFramed(takeDrops);
takeDrops(window);
try {
  if (sessionStorage.quillQuestion) type(sessionStorage.quillQuestion);
} catch {}
open(conversation);
