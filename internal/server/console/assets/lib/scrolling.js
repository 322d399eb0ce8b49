/** A reader who is within this many pixels of the end is at the end. */
const nearEnd = 40;

/**
 * Keeps the end of a box in view as its content grows, unless the reader has scrolled up or has selected something in it.
 * Returns a function that goes to the end, and follows from there again.
 * @param {HTMLElement} box
 * @param {AbortSignal} signal
 */
export function followEnd(box, signal) {
  let following = true;
  let lastTop = 0;

  function noteScroll() {
    if (box.scrollHeight - box.scrollTop - box.clientHeight < nearEnd) following = true;
    else if (box.scrollTop < lastTop) following = false;
    lastTop = box.scrollTop;
  }

  function toEnd() {
    box.scrollTo(0, box.scrollHeight);
    noteScroll();
  }

  const sizes = new ResizeObserver(() => {
    noteScroll();
    const selection = getSelection();
    const isSelecting = selection?.type === 'Range' && box.contains(selection.anchorNode);
    if (following && !isSelecting) toEnd();
  });
  for (const element of [box, ...box.children]) sizes.observe(element);
  signal.addEventListener('abort', () => sizes.disconnect());
  box.addEventListener('scroll', noteScroll);
  return toEnd;
}

/**
 * Adds content at the top of a box without moving what the reader sees.
 * @param {HTMLElement} box
 * @param {() => void} add
 */
export function addAbove(box, add) {
  const fromEnd = box.scrollHeight - box.scrollTop;
  add();
  box.scrollTo(0, box.scrollHeight - fromEnd);
}
