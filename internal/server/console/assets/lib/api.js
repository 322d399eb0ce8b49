// The client of /api/v1. Its addresses are relative, so the console works below any path of a proxy.

import { t } from './language.js';
import { withQuery } from './route.js';

/** @import { Reads, Writes } from '../../schema.js' */
/** @import { Query } from './route.js' */

const patience = 30_000;
const patienceWithFiles = 600_000;
/** An erasure, and its preview, read all of a person's conversations. */
const patienceWithErasures = 600_000;

/** An answer that says no. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Its event `end` says that the server no longer takes this browser's cookie, and `forbidden` that the role may have changed. */
export const session = new EventTarget();

/**
 * @param {string} path
 * @param {Query} parameters `id` goes in the path and the rest in the query.
 */
export function address(path, { id, ...query }) {
  return withQuery(`api/v1/${path.replace('{id}', encodeURIComponent(id ?? ''))}`, query);
}

/**
 * @template {keyof Reads} Path
 * @param {Path} path
 * @param {Query} [parameters]
 * @returns {Promise<Reads[Path]>}
 */
export const get = (path, parameters = {}) => call('GET', address(path, parameters));

/**
 * @template {keyof Writes} Path
 * @param {Path} path
 * @param {Query} parameters
 * @param {Writes[Path][0]} body
 * @returns {Promise<Writes[Path][1]>}
 */
export const post = (path, parameters, body) => call('POST', address(path, parameters), body);

export async function logOut() {
  await call('DELETE', address('session', {}));
  session.dispatchEvent(new Event('end'));
}

/**
 * @param {string} method
 * @param {string} url
 * @param {unknown} [body]
 */
async function call(method, url, body) {
  const request = { method, ...encode(body) };
  if (url.startsWith('api/v1/erasures')) request.signal = AbortSignal.timeout(patienceWithErasures);
  const response = await fetch(url, request).catch(() => {
    throw new Error(t('gatewayd cannot be reached.', '无法连接 gatewayd。'));
  });
  if (response.ok) return response.status === 204 ? undefined : response.json();
  const isLogin = method === 'POST' && url.endsWith('/session'); // a wrong token says nothing about the cookie
  if (response.status === 401 && !isLogin) session.dispatchEvent(new Event('end'));
  if (response.status === 403 && !url.endsWith('/session')) session.dispatchEvent(new Event('forbidden'));
  const answer = await response.json().catch(() => undefined); // a proxy's error is no JSON
  const detail = answer?.error?.message ?? `HTTP ${response.status}`;
  throw new Refusal(response.status, t(detail, `${refusalInChinese(response.status)}（${detail}）`));
}

/**
 * Says what kind of refusal a status is. The server's own message is always in English.
 * @param {number} status
 */
function refusalInChinese(status) {
  /** @type {Record<number, string>} */
  const kinds = {
    401: '登录已失效',
    403: '没有权限',
    404: '内容不存在或已被删除',
    409: '当前状态下无法这样操作',
    413: '内容过大',
    429: '请求过于频繁，请稍后再试',
    503: '服务暂时不可用',
    507: '服务器磁盘空间不足',
  };
  return kinds[status] ?? (status < 500 ? '请求有误' : '服务器出错');
}

/**
 * @param {unknown} body
 * @returns {RequestInit}
 */
function encode(body) {
  if (body instanceof FormData) return { body, signal: AbortSignal.timeout(body.has('file') ? patienceWithFiles : patience) };
  const headers = body === undefined ? undefined : { 'Content-Type': 'application/json' };
  return { headers, body: JSON.stringify(body), signal: AbortSignal.timeout(patience) };
}
