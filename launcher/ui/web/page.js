(() => {
  const random = () =>
    Array.from(crypto.getRandomValues(new Uint8Array(16)), (n) => n.toString(16).padStart(2, "0")).join("");

  function tab() {
    try {
      return (sessionStorage.quillTab ??= random());
    } catch {
      // A browser may deny storage to a frame; a reload then starts a new visit.
      return random();
    }
  }

  quill.ticket = `${tab()}.${random()}`;
  const visit = `/visit/${quill.ticket}`;
  addEventListener("pagehide", () => navigator.sendBeacon(`${visit}/leave`));
  addEventListener("pageshow", (event) => event.persisted && location.reload());

  // The newest question stays in view until the reader scrolls for themselves.
  let following = true;
  for (const name of ["wheel", "touchmove"]) addEventListener(name, () => (following = false), { passive: true });

  function follow() {
    if (!following || !document.querySelector(".question")) return;
    const question = [...document.querySelectorAll(".question, .afresh")].at(-1);
    const last = [...document.querySelectorAll(":is(#past, #live) .parts > *")].at(-1);
    const top = question.getBoundingClientRect().top + scrollY - 24;
    const end = document.documentElement.scrollHeight - innerHeight;
    scrollTo({ top: last.querySelector("iframe, table") ? top : end });
  }

  function fit(frame) {
    const { contentWindow: view, contentDocument: report } = frame;
    const style = new view.CSSStyleSheet();
    style.replaceSync(quill.embeddedStyle);
    report.adoptedStyleSheets = [style];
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
    takeDrops(view);
  }

  // Only the parts that changed are replaced, so a report isn't loaded again and what is open stays open.
  const sources = new WeakMap();
  const drawn = new Set();

  function draw(panel, html) {
    const template = document.createElement("template");
    template.innerHTML = html ?? "";
    const parts = [...template.content.children];
    const wanted = new Set(parts.map((part) => part.outerHTML));
    for (const old of [...panel.children]) if (!wanted.has(sources.get(old))) old.remove();
    parts.forEach((part, index) => {
      const present = panel.children[index];
      if (present && sources.get(present) === part.outerHTML) return;
      sources.set(part, part.outerHTML);
      if (part.matches(".question, .approval, .afresh") && !drawn.has(part.id)) following = true;
      drawn.add(part.id);
      for (const frame of part.querySelectorAll("iframe")) frame.onload = () => fit(frame);
      panel.insertBefore(part, present ?? null);
    });
    follow();
  }

  // In a Space's frame a browser downloads a link without the frame's cookie, so the page fetches it.
  async function save(link) {
    const reply = await fetch(link.href);
    if (!reply.ok) return alert(await reply.text());
    const href = URL.createObjectURL(new Blob([await reply.blob()], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: link.download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  quill.show = (element, trigger, props, watch) => {
    const panel = element.firstElementChild;
    draw(panel, props.value);
    watch("value", () => draw(panel, props.value));
    element.addEventListener("click", (event) => {
      following = false;
      if (event.target.matches("a[download]")) {
        event.preventDefault();
        save(event.target);
      }
      const button = event.target.closest("[data-action]");
      if (!button) return;
      const { action, value = "", confirm: warning } = button.dataset;
      following = true;
      if (!warning || confirm(warning)) trigger("click", { action, value });
    });
  };

  function put(address, file, progress) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.upload.onprogress = (event) => (progress.value = event.loaded / event.total);
      request.onload = () => resolve(request.status === 204 ? null : request.responseText);
      request.onerror = request.onabort = reject;
      request.open("PUT", address);
      request.send(file);
    });
  }

  // Resolves to why the file was refused, or null.
  async function send(file, progress) {
    const query = new URLSearchParams({ name: file.name, size: file.size });
    try {
      const offer = await fetch(`${visit}/offer?${query}`, { method: "POST" });
      return offer.ok ? await put(`${visit}/upload?${query}`, file, progress) : await offer.text();
    } catch {
      return `${file.name} could not be sent. Check that it is a file and not a folder, and that Quill still runs.`;
    }
  }

  let take = () => {};

  // A file dropped anywhere else would be opened in place of the page, which ends the visit.
  function takeDrops(view) {
    const withFiles = (handle) => (event) => event.dataTransfer.types.includes("Files") && handle(event);
    const light = (on) => document.querySelector(".drop")?.classList.toggle("lit", on);
    view.addEventListener("dragover", withFiles((event) => (event.preventDefault(), light(true))));
    view.addEventListener("dragleave", () => light(false));
    view.addEventListener("drop", withFiles((event) => {
      event.preventDefault();
      light(false);
      take([...event.dataTransfer.files]);
    }));
  }

  quill.takeFiles = (element, trigger, props) => {
    draw(element.firstElementChild, props.value);
    const [input, sending] = [element.querySelector("input"), element.querySelector(".sending")];
    const [label, progress] = sending.children;

    async function sendAll(files) {
      const refusals = [];
      sending.hidden = false;
      for (const file of files) {
        label.textContent = `Sending ${file.name}`;
        progress.value = 0;
        refusals.push(await send(file, progress));
      }
      sending.hidden = true;
      trigger("upload", { taken: refusals.includes(null), refusals: [...new Set(refusals.filter(Boolean))] });
    }

    let queue = Promise.resolve();
    take = (files) => (queue = queue.then(() => sendAll(files)));
    input.addEventListener("change", () => {
      take([...input.files]);
      input.value = "";
    });
    takeDrops(window);
  };
})();
