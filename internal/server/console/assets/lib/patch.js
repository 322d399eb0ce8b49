// Changes part of the page into a newer version of itself. Nodes that stay keep their scroll position and their selection.

/**
 * Makes the children of `shown` equal to those of `wanted`, which it may take apart. They must have no listeners.
 * @param {Node} shown
 * @param {Node} wanted
 */
export function patch(shown, wanted) {
  const before = Array.from(shown.childNodes);
  const after = Array.from(wanted.childNodes);
  for (const [i, next] of after.entries()) {
    const node = before[i];
    if (!node) shown.appendChild(next);
    else if (node instanceof Text && next instanceof Text) patchText(node, next.data);
    else if (!node.cloneNode().isEqualNode(next.cloneNode())) node.replaceWith(next);
    else if (!node.isEqualNode(next)) patch(node, next);
  }
  for (const node of before.slice(after.length)) node.remove();
}

/**
 * Replaces only what follows the common beginning.
 * @param {Text} node
 * @param {string} text
 */
function patchText(node, text) {
  const old = node.data;
  if (old === text) return;
  let same = 0;
  while (same < old.length && old[same] === text[same]) same++;
  node.replaceData(same, old.length - same, text.slice(same));
}
