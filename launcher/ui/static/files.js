// Uploads and downloads.
const chooser = document.getElementById("chooser");
const sending = document.getElementById("sending");
const [label, progress] = sending.children;

// In a Space's frame a browser downloads a link without the frame's cookie, so the page fetches it.
export async function save(link) {
  const reply = await fetch(link.href);
  if (!reply.ok) throw new Error(await reply.text());
  const href = URL.createObjectURL(new Blob([await reply.blob()], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: link.download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Resolves to the upload's id.
async function send(file) {
  const address = `/upload?${new URLSearchParams({ name: file.name, size: file.size })}`;
  const unsent = () => new Error(`${file.name} could not be sent. If it is a folder, zip it first.`);
  // A browser reads no reply until it has sent the whole file, so it asks first.
  const offer = await fetch(address, { method: "POST" }).catch(() => Promise.reject(unsent()));
  if (!offer.ok) throw new Error(await offer.text());
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = (event) => (progress.value = event.loaded / event.total);
    request.onload = () => (request.status === 200 ? resolve(request.response) : reject(new Error(request.response)));
    request.onerror = request.onabort = () => reject(unsent());
    request.open("PUT", address);
    request.send(file);
  });
}

let finish;
export const whenUploaded = (handle) => (finish = handle);

async function sendAll(files) {
  const [ids, refusals] = [[], new Set()];
  sending.hidden = false;
  for (const file of files) {
    label.textContent = `Sending ${file.name}`;
    progress.value = 0;
    await send(file).then((id) => ids.push(id), (error) => refusals.add(error.message));
  }
  const whole = await finish(ids, [...refusals]);
  sending.hidden = true;
  return whole;
}

let queue = Promise.resolve();
let batches = 0;
function take(files) {
  if (!batches++) queue = Promise.resolve(true);
  queue = queue.then(async (whole) => (await sendAll(files)) && whole).finally(() => batches--);
}

// Resolves to whether every file that is on its way arrived.
export const uploaded = async () => !batches || queue;

export const chooseFiles = () => chooser.click();
chooser.addEventListener("change", () => {
  take([...chooser.files]);
  chooser.value = "";
});

// A file that is dropped anywhere else would be opened in place of the page.
export function takeDrops(view) {
  const withFiles = (handle) => (event) => event.dataTransfer.types.includes("Files") && handle(event);
  const light = (on) => document.body.classList.toggle("dropping", on);
  view.addEventListener("dragover", withFiles((event) => (event.preventDefault(), light(true))));
  view.addEventListener("dragleave", () => light(false));
  view.addEventListener("drop", withFiles((event) => {
    event.preventDefault();
    light(false);
    take([...event.dataTransfer.files]);
  }));
}
