// What an operator does. The tests share one daemon, and run in this order.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { follow, logIn, open, origin, photograph, press, say, sees, token } from './browser.js';

/** @import { Page } from 'playwright-core' */

test('logging in and out, by keyboard alone', async (t) => {
  const page = await open(t);
  await page.goto(`${origin}/#/usage`);
  await page.getByLabel('Token').waitFor();
  await photograph(page, 'login');
  await page.keyboard.type('not the token\n');
  await sees(page, 'That token is wrong.');
  await page.keyboard.type(`${token}\n`);
  await page.getByRole('heading', { name: 'Usage' }).waitFor();
  assert.equal(await page.evaluate(() => document.cookie), '');

  await page.reload();
  await page.getByRole('heading', { name: 'Usage' }).waitFor();
  await page.keyboard.press('Shift+Tab'); // from the heading, to the end of the menu
  await page.keyboard.press('Enter');
  await page.getByLabel('Token').waitFor();
  await page.reload();
  await page.getByLabel('Token').waitFor();
});

test('a link logs in, and the overview shows health and activity', async (t) => {
  const page = await logIn(t);
  assert.equal(page.url(), `${origin}/`);
  await sees(page, 'Ready: messages can arrive');
  await sees(page.getByRole('row', { name: 'main' }), 'Healthy');
  await sees(page.getByRole('region', { name: 'Turns' }), /Ended well\s*3\s*Failed\s*2/);
  await sees(page, /Waiting for approval\s*1/);

  await page.context().clearCookies();
  await page.getByLabel('Token').waitFor();
});

test('a Feishu conversation is found and read', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Conversations');
  await sees(page, 'deploy fail');
  await page.getByRole('searchbox').fill('发布');
  await page.getByText('deploy fail').waitFor({ state: 'detached' });
  await sees(page, '请帮我看看下周的发布计划');
  await page.getByRole('searchbox').fill('migration');
  await follow(page, "alice's chat");
  await sees(page, 'Answered');
  await page.getByRole('cell', { name: 'lock timeout' }).waitFor();
  await page.getByText('read_file').click();
  await sees(page, 'rolled back to v2.18.3');
  await photograph(page, 'timeline');
  await page.goBack();
  assert.equal(await page.getByRole('searchbox').inputValue(), 'migration');
});

test('the reason for an ignored message is shown', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Not answered');
  await sees(page.getByRole('row', { name: "alice's chat" }), 'answers only when mentioned');
  await press(page, 'Show more');
  await page.getByRole('row', { name: "grace's chat" }).nth(50).waitFor();
  await page.getByRole('combobox', { name: 'Reason' }).selectOption('Not allowed');
  await page.getByRole('row', { name: "alice's chat" }).waitFor({ state: 'detached' });
  await sees(page.getByRole('row'), 'not in allow_users');
});

test('a halted turn leads to what the guardrail said', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Not answered');
  await page.getByRole('row', { name: 'Halted' }).getByRole('link').click();
  await sees(page, 'Guardrail: same_failure');
  await sees(page, 'The guardrail ended a turn');
  await photograph(page, 'halted');
});

test('markup in a message stays inert', async (t) => {
  const page = await logIn(t);
  async function isInert() {
    const answer = page.locator('.prose', { hasText: '<script>window.harmed = 1</script>' });
    await sees(answer.locator('strong'), 'bold');
    await sees(page.locator('.plain'), '<img src=x onerror=');
    assert.deepEqual(await answer.getByRole('link').evaluateAll((links) => links.map((a) => a.getAttribute('href'))), ['https://example.com/']);
    assert.equal(await page.locator('main :is(script, img, [href^="javascript" i])').count(), 0);
    assert.equal(await page.evaluate(() => 'harmed' in window), false);
  }
  await follow(page, 'Conversations');
  await follow(page, '<script>');
  await isInert();
  const hostile = await page.locator('.user .plain').innerText();
  await page.getByRole('link', { name: 'Chat', exact: true }).click();
  await say(page, hostile);
  await isInert();
});

test('a chat streams with a meter, outlasts a reload, and is stopped', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Chat');
  await say(page, 'hello');
  await sees(page, 'You said: hello');
  await say(page, 'Tell me a long story');
  await sees(page.locator('.preview'), 'Once upon a time there was a sentence. there was');
  await sees(page.locator('.meter'), /^[1-9][\d,]* tokens\/s/);
  await sees(page.locator('.meter'), '1 streaming');
  await photograph(page, 'streaming');

  await page.reload();
  await sees(page.locator('.preview'), 'Once upon a time');
  assert.equal(await page.getByText('You said: hello').count(), 1);
  await press(page, 'Stop');
  await page.locator('.preview').waitFor({ state: 'hidden' });
  await sees(page.locator('.meter'), '0 streaming');
  await follow(page, 'Timeline');
  await sees(page.getByRole('article').last(), 'A person stopped the turn.');
});

test('a message and a stream outlast a lost connection', async (t) => {
  const page = await logIn(t);
  await page.route('**/events*', (route) => route.fulfill({ status: 502 }), { times: 1 });
  await follow(page, 'Chat');
  await sees(page, 'Reconnecting');
  await page.route('**/messages', (route) => route.fetch().then(() => route.abort()), { times: 1 }); // only the answer is lost
  await say(page, 'once');
  await sees(page, 'You said: once');
  await say(page, 'twice');
  await sees(page, 'You said: twice');
  assert.deepEqual(await page.locator('.message:visible').allInnerTexts(), ['once', 'You said: once', 'twice', 'You said: twice']);
});

test('a fork and an undo change what the model remembers', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Chat');
  for (const fruit of ['apple', 'banana', 'cherry']) {
    await say(page, fruit);
    await sees(page, `You said: ${fruit}`);
  }
  await follow(page, 'Timeline');
  for (const [fruit, action, mark] of /** @type {const} */ ([['cherry', 'Undo', 'were undone'], ['apple', 'Fork', 'Forked here']])) {
    await press(page.getByRole('article').filter({ hasText: fruit }), action);
    await press(page.getByRole('dialog'), action);
    await sees(page, mark);
  }
  await follow(page, 'Open the chat');
  await say(page, 'what do you remember?');
  await sees(page, 'I remember: apple / what do you remember?');
});

test('a call is approved on its card in the chat, and a file is downloaded', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Chat');
  await say(page, 'Write a note');
  await sees(page.locator('.card'), 'Retry the migration');
  await photograph(page, 'card');
  await press(page, 'Approve');
  await sees(page, /Saved the note: .*notes\.md/);
  await page.getByRole('button', { name: 'Approve' }).waitFor({ state: 'detached' });
  assert.equal(await page.locator('.card').count(), 1);

  await say(page, 'Send me the log');
  const [download] = await Promise.all([page.waitForEvent('download'), follow(page, 'deploy.log')]);
  assert.match(await readFile(await download.path(), 'utf8'), /^02:10:04 build ok/);
});

/**
 * Opens every page, which must load without an error and fit the window's width.
 * @param {Page} page
 * @param {string} look
 */
async function tour(page, look) {
  const pages = ['overview', 'conversations', 'conversations/1', 'unanswered', 'unanswered?view=replies', 'approvals', 'knowledge', 'usage', 'audit', 'erase', 'chat'];
  for (const address of pages) {
    await page.evaluate((hash) => new Promise((drawn) => {
      addEventListener('hashchange', drawn, { once: true });
      location.hash = hash;
    }), `#/${address}`);
    await page.waitForFunction(() => !document.querySelector('.loading'));
    assert.equal(await page.locator('[role=alert] .notice, .toast').count(), 0, address);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize()?.width, address);
    await photograph(page, `${look}-${address.replace(/\W/g, '-')}`);
  }
}

/** @param {Page} page */
const isDark = (page) => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)) < 128);

test('a turn shows its tasks, and each leads to its own conversation', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Chat');
  await say(page, 'Compare two vendors');
  await sees(page, 'Acme is cheaper.');
  await say(page, '/background Research Initech');
  await sees(page, 'You said: Research Initech');
  await follow(page, 'Timeline');
  await sees(page.getByRole('article').getByRole('row', { name: '<b>Globex</b>' }), /Done.*[1-9]/s);
  await sees(page.getByRole('region', { name: '/background' }), 'Research Initech');
  await photograph(page, 'tasks');
  await page.getByRole('link', { name: 'Research Acme' }).click();
  await sees(page, 'A task of conversation');
  await sees(page, 'You said: Research Acme');
});

test('knowledge bases show their state and what was skipped, and are searched', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Knowledge');
  await sees(page.getByRole('region', { name: 'wiki' }), 'the app may not open it');
  const handbook = page.getByRole('region', { name: 'handbook' });
  await sees(handbook, 'Documents: 1');
  await handbook.getByText('Skipped: 1').click();
  await sees(handbook.getByRole('row', { name: 'logo.png' }), 'only PDF');

  await page.getByRole('searchbox').fill('年假有几天');
  await page.keyboard.press('Enter');
  await sees(page.getByRole('article'), '休假 > 年假');
  await sees(page.getByRole('article'), '十五天。<b>Bold</b>');
  assert.match(await page.getByRole('link', { name: '员工手册' }).getAttribute('href') ?? '', /^https:\/\/files\.example\.com\//);
  await photograph(page, 'knowledge');
  await page.getByRole('combobox').selectOption('wiki');
  await press(page, 'Search');
  await sees(page, 'No passage matches');

  await press(page, '中文');
  await sees(handbook, '已跳过：1');
});

test('every page fits a desktop, and language and theme are remembered', async (t) => {
  const page = await logIn(t);
  await tour(page, 'desktop');
  assert.equal(await isDark(page), false);
  await press(page, 'Light or dark');
  await press(page, '中文');
  await page.reload();
  await page.getByRole('link', { name: '未回复' }).waitFor();
  assert.equal(await isDark(page), true);
});

test('every page fits a Chinese phone in the dark', async (t) => {
  const page = await logIn(t, { locale: 'zh-CN', colorScheme: 'dark', viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true });
  await tour(page, 'phone');
  assert.equal(await isDark(page), true);
  await press(page, '菜单');
  await follow(page, '未回复');
  await sees(page.getByRole('row'), '未被 @');
});

test('what waits on Feishu is decided and sent again', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Approvals');
  await sees(page.getByRole('article'), 'Retry the migration');
  await press(page, 'Approve');
  await sees(page.getByRole('article'), 'Approved');
  await press(page.getByRole('row', { name: 'carol' }), 'Admit');
  await sees(page.getByRole('row', { name: 'carol' }), 'Admitted');

  await follow(page, 'Not answered');
  await follow(page, 'Undelivered replies');
  await sees(page, '230013');
  await press(page, 'Send again');
  await sees(page, 'Queued again');

  await follow(page, 'Audit log');
  await sees(page.getByRole('row'), 'carol');
  await photograph(page, 'audit');
});
