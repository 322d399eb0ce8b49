import { Refusal, post } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { t } from '../lib/language.js';
import { keepPlace } from '../lib/route.js';
import { form } from '../parts/controls.js';
import { notice } from '../parts/layout.js';
import { brand, settings } from '../parts/settings.js';
import { describe } from '../parts/toast.js';

/** @import { SignIn } from '../../schema.js' */

/** @param {unknown} error */
export function refusalOf(error) {
  return error instanceof Refusal && error.status === 401 ? t('That token is wrong.', '令牌不正确。') : describe(error);
}

/** @param {string} reason The word with which the server sent the browser back. */
export function signInRefusalOf(reason) {
  switch (reason) {
    case 'no_role':
      return t('You signed in, but you have no role here. Ask an admin to add you to http.members.', '你已通过验证，但在这里没有任何角色。请让管理员把你加入 http.members。');
    case 'declined':
      return t('The sign-in was declined.', '登录已被取消或拒绝。');
    case 'expired':
      return t('The sign-in took too long, or began in another browser. Try again.', '登录已超时，或是在另一个浏览器中发起的。请重试。');
    default:
      return t('The sign-in failed, and the daemon’s log has the cause.', '登录失败，原因见 gatewayd 的日志。');
  }
}

/** @param {SignIn} signIn */
function signInLink({ provider, url }) {
  if (!provider) return undefined;
  const label = {
    feishu: t('Sign in with Feishu', '使用飞书登录'),
    lark: t('Sign in with Lark', '使用 Lark 登录'),
    oidc: t('Sign in with single sign-on', '使用单点登录'),
  }[provider];
  const link = h('a', { href: url, class: 'button primary', 'data-focus': true }, label);
  link.addEventListener('click', keepPlace);
  return link;
}

/**
 * @param {SignIn} signIn
 * @param {string | undefined} trouble
 * @param {() => Promise<void>} enter
 * @param {() => void} redraw
 */
export function loginPage(signIn, trouble, enter, redraw) {
  const link = signInLink(signIn);
  const token = h('input', { type: 'password', required: true, autocomplete: 'current-password', 'data-focus': true });
  const alert = h('div', { role: 'alert' }, trouble && notice('bad', trouble));
  const logIn = () => post('session', {}, { token: token.value }).then(enter, (error) => {
    fill(alert, notice('bad', refusalOf(error)));
    token.select();
  });
  return h('main', 'login',
    brand(),
    form('panel stack', logIn,
      h('h1', '', t('Log in', '登录')),
      alert,
      link && [link, h('p', 'divider muted', t('or', '或'))],
      h('label', 'field', t('Token', '令牌'), token),
      h('button', { type: 'submit', class: link ? '' : 'primary' }, t('Log in', '登录')),
      h('p', 'muted', t('The token is a key of http.keys, the setting http.token, or else the file “token” in data_dir.',
        '令牌可以是 http.keys 中的密钥或配置项 http.token；未配置时见 data_dir 下的 token 文件。'))),
    settings(redraw));
}
