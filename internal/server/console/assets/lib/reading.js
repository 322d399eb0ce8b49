// Carries what a reader has scrolled and selected over to a redrawn copy of the same content.

/**
 * Notes the selection, and how far each code block and table is scrolled. Returns a function
 * that restores them after a redraw, wherever the same text stands in the same place.
 * @param {HTMLElement} content
 */
export function noteReading(content) {
  const scrolled = Array.from(content.querySelectorAll('pre, table'))
    .filter((box) => box.scrollLeft || box.scrollTop)
    .map((box) => ({ find: finder(content, box), left: box.scrollLeft, top: box.scrollTop }));
  const { type, anchorNode, anchorOffset = 0, focusNode, focusOffset = 0 } = getSelection() ?? {};
  const ends = type === 'Range' ? [anchorNode, focusNode].map((node) => node && content.contains(node) && finder(content, node)) : [];
  return () => {
    for (const { find, left, top } of scrolled) {
      const box = find();
      if (box instanceof Element) box.scrollTo(left, top);
    }
    const [anchor, focus] = ends.map((find) => find && find());
    if (anchor && focus) getSelection()?.setBaseAndExtent(anchor, anchorOffset, focus, focusOffset);
  };
}

/**
 * Returns a function that finds the node which has taken this one's place, if it is equal to it.
 * @param {Node} root
 * @param {Node} node
 */
function finder(root, node) {
  /** @type {number[]} */
  const path = [];
  for (let step = node; step !== root && step.parentNode; step = step.parentNode) {
    path.unshift(Array.prototype.indexOf.call(step.parentNode.childNodes, step));
  }
  return () => {
    /** @type {Node | undefined} */
    let found = root;
    for (const index of path) found = found?.childNodes[index];
    return found?.isEqualNode(node) ? found : undefined;
  };
}
