// Starts the console: logs in, and shows the page that the address names.

import { Refusal, get, post, session } from './lib/api.js';
import { fill } from './lib/dom.js';
import { updateTimes } from './lib/format.js';
import { enterView, restoreView } from './lib/history.js';
import { locale, t } from './lib/language.js';
import { currentVisit, restorePlace, takeSignInRefusal, takeToken } from './lib/route.js';
import { currentSession, forgetSession, loadSession } from './lib/session.js';
import { applyTheme } from './lib/theme.js';
import { loginPage, refusalOf, signInRefusalOf } from './pages/login.js';
import { shell } from './parts/shell.js';
import { toast, toasts } from './parts/toast.js';

/** @import { SignIn } from '../schema.js' */

const root = document.body.appendChild(document.createElement('div'));
/** @type {SignIn} */
let signIn = {};
let leaving = new AbortController();

/** @param {() => string} [trouble] Says why logging in failed, in the language of the moment. */
function draw(trouble) {
  leaving.abort();
  leaving = new AbortController();
  document.documentElement.lang = locale();
  const redraw = () => draw(trouble);
  const visit = currentVisit(leaving.signal);
  enterView(visit);
  fill(root, currentSession() ? shell(visit, redraw) : loginPage(signIn, trouble?.(), arrive, redraw));
  document.title = `${root.querySelector('h1')?.textContent} · gatewayd`;
  /** @type {HTMLElement | null} */
  const start = root.querySelector('[data-focus]') ?? root.querySelector('h1');
  start?.focus({ preventScroll: true });
  scrollTo(0, 0);
  restoreView(root, visit.signal);
}

/** @param {() => string} [trouble] */
async function showLogin(trouble) {
  signIn = await get('login').catch(() => signIn);
  draw(trouble);
}

/**
 * Fails only if the link does and the browser is not logged in already.
 * @param {string} token
 */
async function logInByLink(token) {
  try {
    await post('session', {}, { token });
  } catch (error) {
    await loadSession().catch(() => Promise.reject(error));
    toast(t('That link did not log in, but you are still logged in as before.', '该链接未能登录，但你之前的登录仍然有效。'));
  }
}

/** Logs in with the token of a link, or else with the cookie. */
async function arrive() {
  const token = takeToken();
  const refusal = takeSignInRefusal();
  try {
    if (token !== undefined) await logInByLink(token);
    if (token !== undefined || !currentSession()) await loadSession();
    restorePlace();
    draw();
  } catch (error) {
    const neverLoggedIn = token === undefined && error instanceof Refusal && error.status === 401;
    if (refusal) await showLogin(() => signInRefusalOf(refusal));
    else await showLogin(neverLoggedIn ? undefined : () => refusalOf(error));
  }
}

session.addEventListener('end', () => {
  if (!currentSession()) return;
  forgetSession();
  leaving.abort();
  void showLogin();
});
session.addEventListener('forbidden', async () => {
  const rights = String(currentSession()?.rights);
  await loadSession().catch(() => undefined); // the request that was refused shows its own error
  if (currentSession() && String(currentSession()?.rights) !== rights) draw();
});
addEventListener('hashchange', arrive);
setInterval(updateTimes, 10_000);
document.body.append(toasts);
applyTheme();
void arrive();
