// Who is logged in, and what they may do. The server checks every request; this only keeps useless controls out of sight.

import { get } from './api.js';

/** @import { Right, Session } from '../../schema.js' */

/** @type {Session | undefined} */
let current;

export const currentSession = () => current;

export async function loadSession() {
  current = await get('session');
}

export function forgetSession() {
  current = undefined;
}

/** @param {Right} right */
export const may = (right) => current?.rights.includes(right) ?? false;
