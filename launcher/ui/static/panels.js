// Drawing the panels, sizing each report's frame, and keeping the newest question in view.
const embeddedStyle = fetch("/static/embedded.css").then((reply) => reply.text());
const sources = new WeakMap();

let framed = () => {};
export const whenFramed = (handle) => (framed = handle);

let following = true;
function stopFollowingIn(view) {
  for (const name of ["wheel", "touchmove", "pointerdown"]) {
    view.addEventListener(name, () => (following = false), { passive: true });
  }
}
stopFollowingIn(window);

export function follow() {
  const question = [...document.querySelectorAll(".question")].at(-1);
  if (!following || !question) return;
  const top = question.getBoundingClientRect().top + scrollY - parseFloat(getComputedStyle(question).scrollMarginTop);
  scrollTo({ top: question.closest("#past") ? top : document.documentElement.scrollHeight });
}

// Only the parts that changed are replaced, so a report isn't loaded again and what is open stays open.
export function draw(panel, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const parts = [...template.content.children];
  const wanted = new Set(parts.map((part) => part.outerHTML));
  for (const old of [...panel.children]) {
    if (wanted.has(sources.get(old))) continue;
    following ||= old.matches(".request");
    old.remove();
  }
  parts.forEach((part, index) => {
    const present = panel.children[index];
    if (present && sources.get(present) === part.outerHTML) return;
    sources.set(part, part.outerHTML);
    if (part.matches(".question, .request") && !document.getElementById(part.id)) following = true;
    for (const frame of part.querySelectorAll("iframe")) frame.onload = () => fit(frame);
    for (const time of part.querySelectorAll("time")) time.textContent = when(new Date(time.dateTime));
    panel.insertBefore(part, present ?? null);
  });
}

function when(date) {
  if (isNaN(date)) return "";
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], today ? { timeStyle: "short" } : { dateStyle: "medium" });
}

const words = (element) => element.textContent.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

async function fit(frame) {
  const { contentWindow: view, contentDocument: report } = frame;
  const style = new view.CSSStyleSheet();
  style.replaceSync(await embeddedStyle);
  report.adoptedStyleSheets = [style];
  const [title, question] = [report.querySelector("h1"), document.getElementById(frame.dataset.question)];
  title?.classList.toggle("repeated", words(question).includes(words(title)));
  const resize = () => (frame.style.height = `${Math.ceil(report.body.getBoundingClientRect().height)}px`);
  resize();
  frame.classList.add("fitted");
  follow();
  new ResizeObserver(resize).observe(report.body);
  view.addEventListener("hashchange", () => {
    resize();
    report.documentElement.scrollTop = 0;
    report.querySelector(":target")?.scrollIntoView({ block: "center" });
  });
  view.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (link?.origin !== location.origin || !link.pathname.endsWith("/evidence.html")) return;
    event.preventDefault();
    const evidence = document.getElementById("evidence");
    evidence.showModal();
    evidence.querySelector("iframe").contentWindow.location.replace(link.href);
  });
  stopFollowingIn(view);
  framed(view);
}
