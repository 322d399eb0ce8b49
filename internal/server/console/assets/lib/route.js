// A page's address is in the fragment, as in #/conversations/7?q=text, so the server has one page to serve.

/**
 * @typedef {object} Visit
 * @property {string} name The page.
 * @property {string} id What it shows, if it shows one thing.
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal Aborts when the page is left.
 */

/** @typedef {Record<string, string | number | null | undefined>} Query */

/**
 * @param {AbortSignal} signal
 * @returns {Visit}
 */
export function currentVisit(signal) {
  const [, name = '', id = '', query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { name, id, query: new URLSearchParams(query), signal };
}

/**
 * Appends the parameters that have a value.
 * @param {string} path
 * @param {Query} query
 */
export function withQuery(path, query) {
  const given = Object.entries(query).filter(([, value]) => value).map(([name, value]) => [name, String(value)]);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** Takes the token of a log-in link out of the address bar and the tab's history. */
export function takeToken() {
  const token = /^#token=(.*)$/.exec(location.hash)?.[1];
  if (token === undefined) return undefined;
  history.replaceState(null, '', location.pathname);
  try {
    return decodeURIComponent(token);
  } catch {
    return token; // it was pasted with a bare %
  }
}

/** Takes out of the address bar the reason with which the server refused a sign-in. */
export function takeSignInRefusal() {
  const reason = /^#login=(\w+)$/.exec(location.hash)?.[1];
  if (reason) history.replaceState(null, '', location.pathname);
  return reason;
}

const placeKey = 'gatewayd.place';

/** Remembers the page's address while this tab is away to sign in. */
export function keepPlace() {
  try {
    sessionStorage.setItem(placeKey, location.hash);
  } catch {
    // Where storage is forbidden, a sign-in ends on the first page.
  }
}

/** Goes back to the address that keepPlace remembered, if any. */
export function restorePlace() {
  try {
    const place = sessionStorage.getItem(placeKey);
    sessionStorage.removeItem(placeKey);
    if (place && !location.hash) history.replaceState(null, '', place);
  } catch {
    // Then keepPlace has stored nothing either.
  }
}
