import { svg } from '../lib/dom.js';

const ring = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18';

const paths = {
  overview: 'M3 12h4l3-7 4 14 3-7h4',
  conversations: 'M4 6h16M4 12h16M4 18h10',
  unanswered: 'M4 5h16v11H10l-4 4v-4H4zM10 8.5l4 4M14 8.5l-4 4',
  approvals: 'M12 3l7 3v6c0 4-3 7-7 9-4-2-7-5-7-9V6zM9 12l2 2 4-4',
  knowledge: 'M12 6c-2-1.5-5-2-8-1.5v13c3-.5 6 0 8 1.5 2-1.5 5-2 8-1.5v-13c-3-.5-6 0-8 1.5zM12 6v13',
  usage: 'M5 20v-8M12 20V5M19 20V9',
  feedback: 'M4 11h4v9H4zM8 11l4-7c1.5 0 2.5 1 2 3l-.5 3H19c1 0 1.5 1 1.3 2l-1.5 6.5c-.3 1-1 1.5-2 1.5H8',
  audit: 'M6 3h12v18H6zM9.5 8h5M9.5 12h5M9.5 16h2',
  erase: 'M10 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M3 20c1-4 4-5 7-5s4 0 6 2M17 10h5',
  chat: 'M4 5h16v11H10l-4 4v-4H4z',
  menu: 'M4 7h16M4 12h16M4 17h16',
  theme: 'M20 14a8 8 0 1 1-10-10 7 7 0 0 0 10 10',
  leave: 'M10 4H5v16h5M10 12h10M16 8l4 4-4 4',
  good: `${ring}M8.5 12l2.5 2.5 4.5-5`,
  alert: `${ring}M12 8v5M12 16v.1`,
  tool: 'M5 7l5 5-5 5M13 17h6',
  attach: 'M19 11.5l-7 7a4.6 4.6 0 0 1-6.5-6.5l7.5-7.5a3 3 0 0 1 4.3 4.3l-7.5 7.4a1.4 1.4 0 0 1-2-2l6.7-6.7',
  file: 'M6 3h8l4 4v14H6zM14 3v4h4',
  remove: 'M7 7l10 10M17 7L7 17',
  back: 'M14 6l-6 6 6 6',
  empty: 'M4 13l3-8h10l3 8v6H4zM4 13h5l1 2h4l1-2h5',
};

/** @typedef {keyof typeof paths} IconName */

/**
 * An icon is decoration: the words beside it, or its button's label, carry the meaning.
 * @param {IconName} name
 */
export function icon(name) {
  return svg('svg', { class: 'icon', viewBox: '0 0 24 24', 'aria-hidden': 'true' }, svg('path', { d: paths[name] }));
}
