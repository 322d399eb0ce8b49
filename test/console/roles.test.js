// Signs in as each role. roles_test.go has the accounts.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { follow, open, origin, photograph, press, say, sees } from './browser.js';

/** @import { TestContext } from 'node:test' */
/** @import { Page } from 'playwright-core' */

/**
 * Opens an address of the console and signs in. The test fails if a page then asks for what its role may not have.
 * @param {TestContext} t
 * @param {string} account
 * @param {{ at?: string, locale?: string }} [options]
 */
async function signIn(t, account, { at = '', locale = 'en-GB' } = {}) {
  const page = await open(t, { locale });
  /** @type {string[]} */
  const forbidden = [];
  page.on('response', (response) => response.status() === 403 && forbidden.push(response.url()));
  t.after(() => assert.deepEqual(forbidden, []));
  await page.goto(`${origin}/${at}`);
  await page.getByRole('link', { name: /single sign-on|单点登录/ }).click();
  await page.getByLabel('Account').fill(account);
  await page.keyboard.press('Enter');
  await page.locator('.shell, .login').waitFor();
  return page;
}

/**
 * Checks the menu, and opens each of its pages.
 * @param {Page} page
 * @param {string[]} titles
 */
async function hasPages(page, titles) {
  const links = page.locator('.menu nav').getByRole('link');
  assert.deepEqual(await links.allInnerTexts(), titles);
  for (const title of titles) {
    await links.getByText(title, { exact: true }).click();
    await page.getByRole('heading', { name: title, level: 1 }).waitFor();
  }
}

test('someone without a role is told so', async (t) => {
  const page = await signIn(t, 'guest');
  await sees(page, 'you have no role here');
  assert.equal(page.url(), `${origin}/`);
  await photograph(page, 'sign-in');
  await press(page, '中文');
  await sees(page, '没有任何角色');
});

test('a viewer sees counts, and no way to what anyone wrote', async (t) => {
  const page = await signIn(t, 'vera', { at: '#/conversations/1' });
  await sees(page, 'Your role does not include this page');
  await hasPages(page, ['Overview', 'Usage', 'Feedback']);
  await follow(page, 'Overview');
  await sees(page.getByRole('row', { name: 'hr' }), 'Healthy');
  assert.equal(await page.locator('main').getByRole('link').count(), 0);
  await sees(page, 'Vera Lind');
  await photograph(page, 'viewer');
});

test('a sender has no page', async (t) => {
  const page = await signIn(t, 'sam');
  await sees(page, 'Your role has no page in the console');
  await hasPages(page, []);
  await photograph(page, 'sender');
});

test('an operator of one bot sees only that bot', async (t) => {
  const page = await signIn(t, 'hua', { locale: 'zh-CN' });
  await hasPages(page, ['概览', '会话', '未回复', '审批', '用量', '反馈']);
  await follow(page, '会话');
  await sees(page, 'payslip');
  assert.equal(await page.getByText('printer').count(), 0);
  await page.getByRole('option', { name: 'hr' }).waitFor({ state: 'attached' });
  assert.deepEqual(await page.getByRole('option').allInnerTexts(), ['全部机器人', 'hr']);
  await photograph(page, 'operator');
});

test('an operator reads and chats, until they log out in another tab', async (t) => {
  const page = await signIn(t, 'olga', { at: '#/conversations/1' });
  await sees(page, 'You said: the printer is stuck');
  await hasPages(page, ['Overview', 'Chat', 'Conversations', 'Not answered', 'Approvals', 'Usage', 'Feedback']);
  await follow(page, 'Chat');
  await say(page, 'hello');
  await sees(page, 'You said: hello');

  const other = await page.context().newPage();
  await other.goto(origin);
  await press(other, 'Log out');
  await page.getByRole('heading', { name: 'Log in' }).waitFor();
});

test('an admin has every page, and sees who read a transcript', async (t) => {
  const page = await signIn(t, 'ada');
  await hasPages(page, ['Overview', 'Chat', 'Conversations', 'Not answered', 'Approvals', 'Knowledge', 'Usage', 'Feedback', 'Audit log', 'Erase a person']);
  await follow(page, 'Audit log');
  await sees(page.getByRole('row', { name: /Transcript read.*main/ }), 'Olga Berg');
  await photograph(page, 'admin');
});
