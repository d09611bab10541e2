// The page's title and its visible text, from the top of the window on, as one JSON string.
(most) => {
  const nodes = document.createTreeWalker(document.documentElement, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  let text = "";
  let line = null;
  while (text.length < most && nodes.nextNode()) {
    const node = nodes.currentNode;
    range.selectNodeContents(node);
    const box = range.getBoundingClientRect();
    if (box.width && box.bottom > 0 && node.parentElement.checkVisibility({ visibilityProperty: true })) {
      const gap = line === null ? "" : Math.abs(box.top - line.top) > 8 ? "\n" : box.left - line.right > 2 ? " " : "";
      text += gap + node.data.replace(/\s+/g, " ");
      line = box;
    }
  }
  return JSON.stringify([document.title.slice(0, most), text.slice(0, most)]);
}
