// What an operator does in the chat. Each test has a chat of its own.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { follow, logIn, open, origin, photograph, press, say, sees, token } from './browser.js';

/** @import { TestContext } from 'node:test' */
/** @import { BrowserContextOptions, Page } from 'playwright-core' */

const otherToken = 'the token of another operator';
const chinesePhone = { locale: 'zh-CN', colorScheme: /** @type {const} */ ('dark'), viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

/** @param {Page} page */
const box = (page) => page.locator('.composer textarea');

/** @param {Page} page */
const texts = (page) => page.locator('.message:visible').allInnerTexts();

/** @param {Page} page */
const openChat = (page) => page.getByRole('link', { name: 'Chat', exact: true }).click();

/**
 * @param {TestContext} t
 * @param {string} name
 * @param {BrowserContextOptions} [options]
 */
async function enterChat(t, name, options) {
  const page = await logIn(t, options);
  await page.goto(`${origin}/#/chat/default.${name}`);
  await box(page).waitFor();
  return page;
}

/**
 * @param {string} path
 * @param {unknown} body
 */
async function callAPI(path, body) {
  const headers = { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json', 'Idempotency-Key': crypto.randomUUID() };
  const response = await fetch(`${origin}/api/v1/${path}`, { method: 'POST', headers, body: JSON.stringify(body) });
  assert.ok(response.ok, await response.text());
}

/**
 * Returns what a browser gives a page when a text file is pasted or dropped.
 * @param {Page} page
 * @param {string} name
 */
function transferOf(page, name) {
  return page.evaluateHandle((name) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([`the content of ${name}`], name));
    return transfer;
  }, name);
}

/**
 * @param {Page} page
 * @param {string} name
 * @param {Buffer} buffer
 */
async function attach(page, name, buffer) {
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), page.getByRole('button', { name: /Attach files|添加文件/ }).click()]);
  await chooser.setFiles({ name, buffer, mimeType: 'application/octet-stream' });
  await sees(page.locator('.chosen'), name);
}

/**
 * @param {Page} page
 * @param {string} role
 */
const showsPicture = (page, role) => page.waitForFunction((role) => {
  const image = document.querySelector(`.message.${role} img`);
  return image instanceof HTMLImageElement && image.naturalWidth === 480;
}, role);

test('files are attached, pasted and dropped, and pictures are shown in place', async (t) => {
  const page = await enterChat(t, 'files');
  const picture = await page.screenshot({ clip: { x: 0, y: 0, width: 480, height: 160 } });
  await attach(page, 'screen.png', picture);
  await attach(page, 'unwanted.txt', Buffer.from('no'));
  await press(page, 'Remove unwanted.txt');
  await box(page).evaluate((text, clipboardData) => text.dispatchEvent(new ClipboardEvent('paste', { clipboardData })), await transferOf(page, 'pasted.txt'));
  await sees(page, 'pasted.txt');
  await page.locator('.messages').dispatchEvent('drop', { dataTransfer: await transferOf(page, '报告 "<b>".txt') });
  await sees(page, '报告 "<b>".txt');
  await photograph(page, 'chat-chosen');
  await press(page, 'Send');
  const answer = page.locator('.message.bot:not(.preview)');
  await sees(answer, 'Pictures: 1.');
  assert.match(await answer.innerText(), /the content of pasted.txt.*the content of 报告 "<b>".txt/s);
  await sees(page.locator('.message.user:not(.unsent)'), '报告 "<b>".txt');
  assert.doesNotMatch(await answer.innerText(), /unwanted/);
  await showsPicture(page, 'user');
  const [download] = await Promise.all([page.waitForEvent('download'), follow(page, 'pasted.txt')]);
  assert.equal(await readFile(await download.path(), 'utf8'), 'the content of pasted.txt');

  await attach(page, 'again.png', picture);
  await say(page, 'Return the picture');
  await showsPicture(page, 'bot');
  await photograph(page, 'chat-pictures');

  await page.locator('input[type=file]').setInputFiles(Array.from({ length: 31 }, (_, i) => ({ name: `${i}.txt`, mimeType: 'text/plain', buffer: picture })));
  await sees(page, 'a message can have 30 files at most');
});

test('a draft outlasts another page, another language, a new login and a reload, and is its writer’s alone', async (t) => {
  const page = await enterChat(t, 'draft');
  /** @param {string} secret */
  async function logInAgain(secret) {
    await press(page, 'Log out');
    await page.getByLabel('Token').fill(secret);
    await page.keyboard.press('Enter');
  }
  await box(page).fill('half a\nthought');
  await attach(page, 'kept.txt', Buffer.from('kept'));
  await follow(page, 'Audit log');
  await openChat(page);
  await press(page, '中文');
  await press(page, 'English');
  await logInAgain(otherToken);
  assert.equal(await box(page).inputValue(), '');
  await logInAgain(token);
  assert.equal(await box(page).inputValue(), 'half a\nthought');
  await sees(page.locator('.chosen'), 'kept.txt');

  const warning = page.waitForEvent('dialog').then((dialog) => dialog.accept());
  await Promise.all([warning, page.reload()]);
  await sees(page, 'Attach again: kept.txt');
  assert.equal(await box(page).inputValue(), 'half a\nthought');
});

test('messages that fail keep their ids and their order, and each is answered once', async (t) => {
  const page = await enterChat(t, 'failing');
  const messages = '**/messages';
  await page.route(messages, (route) => route.fetch().then(() => route.abort())); // only the answers are lost
  await say(page, 'first');
  await sees(page, 'Not confirmed yet');
  await sees(page, 'You said: first');
  await say(page, 'second');
  await say(page, 'third');
  await box(page).fill('typing on');
  await photograph(page, 'chat-unsent');
  await page.unrouteAll({ behavior: 'wait' });
  await page.reload();
  await sees(page.locator('.bot:not(.preview)'), 'third');
  assert.deepEqual(await page.locator('.message.user').allInnerTexts(), ['first', 'second', 'third']);
  assert.equal(await page.getByText('You said: first').count(), 1);
  assert.equal(await box(page).inputValue(), 'typing on');

  await page.route(messages, (route) => route.fulfill({ status: 413 }), { times: 1 });
  await say(page, 'refused by a proxy');
  await sees(page, 'Not sent: HTTP 413');
  await press(page, 'Edit');
  assert.equal(await box(page).inputValue(), 'refused by a proxy');
  assert.equal(await page.locator('.unsent').count(), 0);
});

test('earlier messages load above what is being read', async (t) => {
  const all = Array.from({ length: 205 }, (_, i) => `Line ${i}`);
  for (const text of all) await callAPI('messages', { bot: 'web', chat: 'default.long', text });
  const page = await enterChat(t, 'long');
  await sees(page, 'Line 204');
  await page.reload();
  const earlier = page.getByRole('button', { name: 'Show earlier messages' });
  await earlier.scrollIntoViewIfNeeded();
  const reading = await page.locator('.message').first().elementHandle();
  const before = await reading?.boundingBox();
  await earlier.click();
  await page.locator('.message').nth(199).waitFor();
  assert.ok(Math.abs(Number((await reading?.boundingBox())?.y) - Number(before?.y)) < 2);
  await earlier.click();
  await earlier.waitFor({ state: 'hidden' });
  assert.deepEqual(await texts(page), all);
});

test('a streaming answer keeps its scroll positions and the selection, and Stop stays in view', async (t) => {
  const page = await enterChat(t, 'streaming');
  await say(page, 'Something wide and endless');
  await sees(page, 'Step 40 follows');
  await page.waitForFunction(() => Number(document.querySelector('.messages')?.scrollTop) > 500); // the end was followed
  const answer = await page.locator('.preview').elementHandle();
  assert.ok(answer);
  await answer.evaluate((element) => {
    element.closest('.messages')?.scrollTo(0, 0);
    for (const wide of element.querySelectorAll('pre, table')) wide.scrollTo(60, 0);
    getSelection()?.selectAllChildren(element.querySelector('p') ?? element);
  });
  const state = () => answer.evaluate((element) => [
    element.closest('.messages')?.scrollTop, Array.from(element.querySelectorAll('pre, table'), (wide) => wide.scrollLeft), String(getSelection()).trim(),
  ]);
  await page.locator('.preview p').nth(await page.locator('.preview p').count() + 20).waitFor();
  assert.deepEqual(await state(), [0, [60, 60], 'Here is the plan.']);
  await photograph(page, 'chat-streaming');

  const stop = await page.getByRole('button', { name: 'Stop' }).boundingBox();
  assert.ok(stop);
  await page.mouse.click(stop.x + 10, stop.y + 10); // unlike a locator's click, this scrolls nothing into view
  await sees(page.locator('.message.bot:not(.preview)'), 'Step 40 follows');
  assert.deepEqual(await state(), [0, [60, 60], 'Here is the plan.']);
});

test('a timeline keeps its scroll positions and the selection when a turn is added', async (t) => {
  const page = await enterChat(t, 'timeline');
  await say(page, 'Something wide');
  await sees(page.locator('.bot:not(.preview)'), 'Here is the plan.');
  await follow(page, 'Timeline');
  const answer = page.getByRole('article').locator('.prose').first();
  await answer.evaluate((element) => {
    for (const wide of element.querySelectorAll('pre, table')) wide.scrollTo(20, 0);
    getSelection()?.selectAllChildren(element.querySelector('p') ?? element);
  });
  await callAPI('chats/default.timeline/messages', { id: 'next', text: 'one more' });
  await sees(page, 'You said: one more');
  const state = await answer.evaluate((element) => [Array.from(element.querySelectorAll('pre, table'), (wide) => wide.scrollLeft), String(getSelection()).trim()]);
  assert.deepEqual(state, [[20, 20], 'Here is the plan.']);
});

test('on a Chinese phone, tables, code and task lists keep their shape, and the gateway speaks Chinese', async (t) => {
  const page = await enterChat(t, 'phone', chinesePhone);
  /** @param {string} text */
  async function send(text) {
    await box(page).fill(text);
    await press(page, '发送');
  }
  await send('Something wide');
  const answer = page.locator('.message.bot:not(.preview)');
  const cell = await answer.getByRole('columnheader').first().boundingBox();
  assert.ok(cell && cell.width > 2 * cell.height, `a cell is ${cell?.width} by ${cell?.height}`);
  assert.ok(await answer.locator('pre').evaluate((code) => code.scrollWidth > code.clientWidth));
  assert.deepEqual(await answer.getByRole('checkbox').evaluateAll((boxes) => boxes.map((box) => box.matches(':checked'))), [true, false]);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await attach(page, '一个名字很长很长很长很长很长很长的季度报告.txt', Buffer.from('季度'));
  await photograph(page, 'chat-phone');
  await page.getByRole('button', { name: '移除' }).click();

  await page.route('**/messages', (route) => route.fulfill({ status: 413 }), { times: 1 });
  await send('太长了');
  await sees(page, '未发送：内容过大（HTTP 413）');
  await press(page, '编辑');

  await send('/hepl');
  await sees(page, '没有这个命令');
  await send('Ask an unknown model');
  await sees(page, '请检查配置中的模型名称');
  await send('Write a note');
  await page.getByRole('button', { name: '批准' }).first().waitFor();
  await photograph(page, 'chat-phone-card');
});

test('a failure shows the provider’s error, in the chat and in the timeline', async (t) => {
  const page = await enterChat(t, 'failure');
  await say(page, '请问 unknown model 在哪里？');
  await sees(page, 'does not know this model');
  await sees(page, 'does not exist <b>here</b>');
  assert.doesNotMatch(String(await texts(page)), /operator/);
  await photograph(page, 'chat-failure');
  await follow(page, 'Timeline');
  await sees(page.getByRole('article'), 'does not exist <b>here</b>');
  await photograph(page, 'chat-failure-timeline');
});

test('a double click on Approve decides one call, though the next card takes its place', async (t) => {
  const page = await enterChat(t, 'approving');
  await say(page, 'Write two files');
  const approve = page.getByRole('button', { name: 'Approve' });
  let presses = 0;
  page.on('request', (request) => request.url().endsWith('/presses') && presses++);
  await approve.click();
  await sees(page.locator('.card'), 'second.md');
  await approve.nth(1).waitFor({ state: 'detached' });
  const next = await approve.boundingBox();
  assert.ok(next);
  await page.mouse.move(next.x + 10, next.y + 10);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await press(page, 'Deny');
  await approve.waitFor({ state: 'detached' });
  assert.equal(presses, 2);
});

test('a bad address says so and is not remembered, and a stale link leaves a login alone', async (t) => {
  const page = await open(t);
  await page.goto(`${origin}/#token=stale`);
  await sees(page, 'That token is wrong.');
  await page.keyboard.type(`${token}\n`);
  await page.locator('.shell').waitFor();
  for (const address of ['default.not%20a%20name', 'nobody.home', '..']) {
    await follow(page, 'Audit log');
    await page.getByRole('heading', { name: 'Audit log' }).waitFor();
    await page.goto(`${origin}/#/chat/${address}`);
    await sees(page, 'There is no chat at this address');
  }
  await photograph(page, 'chat-bad-address');
  await openChat(page);
  await box(page).waitFor();

  for (const tab of [page, await page.context().newPage()]) {
    await tab.goto(`${origin}/#token=stale`);
    await sees(tab, 'you are still logged in');
    await tab.getByRole('heading', { name: 'Overview' }).waitFor();
  }
});

test('an open chat is cleared when it is erased', async (t) => {
  const page = await open(t);
  await page.goto(`${origin}/#token=${encodeURIComponent(otherToken)}`); // the erasure ends the logins of the token's holder
  await openChat(page);
  await say(page, 'my salary');
  await sees(page.locator('.bot:not(.preview)'), 'You said: my salary');
  await callAPI('erasures', { bot: 'web', person: '@operator' });
  await sees(page, 'Talk to default');
  assert.deepEqual(await texts(page), []);
});
