// Finding people among 300 conversations, and acting only on the row that was chosen. The tests share one daemon, and run in this order.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { api, fitsEveryWidth, follow, logIn, origin, photograph, press, say, sees, until } from './browser.js';

/** @import { Locator, Page } from 'playwright-core' */

/**
 * Has a person write to the bot on Feishu.
 * @param {string} person
 * @param {string} text
 */
const write = (person, text) => fetch(`${process.env.SPEAKER_URL}?${new URLSearchParams({ person, text })}`, { method: 'POST' });

/**
 * Lists, as they are sent, the page's requests that change something.
 * @param {Page} page
 */
function postsOf(page) {
  /** @type {string[]} */
  const posts = [];
  page.on('request', (request) => request.method() === 'POST' && posts.push(request.url()));
  return posts;
}

/**
 * @param {Page} page
 * @param {string} field
 * @param {string} typed
 * @param {string} option
 */
async function pick(page, field, typed, option) {
  await page.getByRole('combobox', { name: field }).fill(typed);
  await page.getByRole('option', { name: option }).click();
}

/**
 * Waits until a table has this many rows below its head.
 * @param {Page} page
 * @param {number} rows
 */
const hasRows = (page, rows) => page.waitForFunction((n) => document.querySelectorAll('tbody tr').length === n, rows);

/** @param {Locator} element */
const isInView = (element) => element.evaluate((e) => e.getBoundingClientRect().top >= 0 && e.getBoundingClientRect().bottom <= innerHeight);

/**
 * Clicks a button's place the moment that another row's button stands there, as a person does who has not noticed yet.
 * @param {Locator} button
 * @param {() => Promise<unknown>} move Makes that happen.
 */
async function clickWhatTakesItsPlace(button, move) {
  await button.click({ trial: true });
  const watch = await button.evaluateHandle((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    const clicked = new Promise((resolve) => new MutationObserver((_, observer) => {
      const there = document.elementFromPoint(x + width / 2, y + height / 2);
      if (!(there instanceof HTMLButtonElement) || there.dataset.guarded === element.dataset.guarded) return;
      observer.disconnect();
      resolve(there.dispatchEvent(new MouseEvent('click', { bubbles: true, detail: 1 })));
    }).observe(document.body, { subtree: true, childList: true }));
    return { clicked };
  });
  await move();
  await watch.evaluate(({ clicked }) => clicked);
}

test('a conversation is found by the name of its person or group', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Conversations');
  const entries = page.locator('.entries a');
  for (const [typed, name] of /** @type {const} */ ([['élodie', 'Élodie Marchand'], ['张', '张伟'], ['项目组 07', '项目组 07'], ['colleague 239', 'Colleague 239']])) {
    await page.getByRole('searchbox').fill(typed);
    await page.locator('.entries li:only-child', { hasText: name }).waitFor();
  }
  await page.getByRole('searchbox').fill('Colleague 012');
  await sees(entries, '项目组 12'); // a group in which they wrote
  assert.equal(await entries.count(), 2);
});

test('a hit opens where it is, far back or in a branch that was left', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Conversations');
  await page.getByRole('searchbox').fill('axolotl (far');
  await follow(page, 'Axolotl');
  await sees(page.locator('.hit'), 'Axolotl');
  await page.waitForFunction(() => scrollY > 0);
  assert.ok(await isInView(page.locator('.hit .assistant')));
  assert.equal(await page.evaluate(() => CSS.highlights.get('hit')?.size), 1);
  await photograph(page, 'hit');
  for (const last of ['message 23', 'message 33']) {
    await press(page, 'Show later turns');
    await sees(page, last);
  }
  assert.equal(await page.getByRole('article').count(), 34);

  await page.locator('.back').click();
  await page.getByRole('searchbox').fill('pangolin');
  await follow(page, 'pangolin');
  await sees(page.locator('.hit'), 'pangolin');
  await sees(page, 'a branch that the conversation has left');
  assert.equal(await page.getByRole('button', { name: 'Undo' }).count(), 0);
  await photograph(page, 'hit-left');
  await follow(page, 'Go to the latest turn');
  await sees(page, 'message 33');
});

test('Back returns to the same place in a long list', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Conversations');
  const entries = page.locator('.entries a');
  for (const shown of [99, 149]) {
    await press(page, 'Show more');
    await entries.nth(shown).waitFor();
  }
  for (const goBack of [() => page.goBack(), () => page.locator('.back').click()]) {
    await entries.nth(120).scrollIntoViewIfNeeded();
    const before = await entries.nth(120).boundingBox();
    await entries.nth(120).click();
    await sees(page, 'Answered');
    await goBack();
    await entries.nth(120).and(page.locator(':focus')).waitFor();
    assert.deepEqual(await entries.nth(120).boundingBox(), before);
  }
});

test('a timeline names who wrote and who approved', async (t) => {
  const page = await logIn(t);
  await page.goto(`${origin}/#/conversations?q=Bob+Stone`);
  await follow(page, 'Bob Stone');
  await sees(page.locator('.user'), 'Bob Stone');
  await sees(page, 'Approved by Ada King');
});

test('Not answered is filtered by person, chat, tool and date', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Not answered');
  await hasRows(page, 50);
  await page.getByRole('combobox', { name: 'Person' }).fill('league 01');
  await page.getByRole('option', { name: 'Colleague 019' }).waitFor();
  await photograph(page, 'picker');
  await page.getByRole('combobox', { name: 'Person' }).fill('lena');
  await page.getByRole('option', { name: 'Lena Quiet' }).waitFor();
  await page.keyboard.press('Enter');
  await hasRows(page, 1);
  await sees(page.getByRole('row'), 'Book club');
  await page.reload();
  await page.waitForFunction(() => document.querySelector('input')?.value === 'Lena Quiet');

  await page.getByRole('combobox', { name: 'Person' }).clear();
  await pick(page, 'Chat', '组 41', '项目组 41');
  await page.locator('tbody tr:only-child', { hasText: 'Colleague 041' }).waitFor();
  await pick(page, 'Chat', 'uma', 'Uma Reed Direct chat');
  await page.locator('tbody tr:only-child', { hasText: 'Uma Reed' }).waitFor();
  await page.getByRole('combobox', { name: 'Chat' }).clear();
  await hasRows(page, 50);
  await pick(page, 'Tool', 'read', 'read_file');
  await page.locator('tbody tr:only-child', { hasText: 'Uma Reed' }).waitFor();

  const day = await page.locator('tbody time').evaluate((time) => new Date(String(time.getAttribute('datetime'))).toLocaleDateString('sv'));
  await page.getByLabel('To', { exact: true }).fill('2001-01-01');
  await hasRows(page, 0);
  await page.getByLabel('From', { exact: true }).fill(day);
  await page.getByLabel('To', { exact: true }).fill(day);
  await hasRows(page, 1);
});

test('the audit log has names, and the same filters', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Audit log');
  await pick(page, 'Person', 'ada', 'Ada King');
  await page.locator('tbody tr:only-child', { hasText: /Approved.*Ada King.*Bob Stone/ }).waitFor();
  await page.getByRole('combobox', { name: 'Person' }).clear();
  await pick(page, 'Tool', 'write', 'write_file');
  await page.getByRole('row', { name: 'read_file' }).first().waitFor({ state: 'detached' });
  await sees(page.getByRole('row', { name: 'Tool finished' }), 'Bob Stone');
  await photograph(page, 'audit-filtered');
  await fitsEveryWidth(page);
  await page.getByLabel('From', { exact: true }).fill('2900-01-01');
  await sees(page, 'No such record');
});

test('a double click approves one call, whose row stays, and the menu counts what is left', async (t) => {
  const page = await logIn(t);
  const count = page.locator('.menu a[href="#/approvals"] .count');
  for (const [at, person] of ['Cleo Park', 'Dana Cole', 'Bob Stone'].entries()) {
    await write(person, 'Write a note');
    await until(async () => (await api('waiting')).approvals > at);
  }
  await sees(count, '3');
  await follow(page, 'Approvals');
  const posts = postsOf(page);
  const [cleo, dana] = [page.getByRole('article').filter({ hasText: 'for Cleo Park' }), page.getByRole('article').filter({ hasText: 'for Dana Cole' })];
  // The position is the one on the page, since Playwright may scroll before it clicks.
  const danasTop = () => dana.evaluate((element) => element.getBoundingClientRect().top + scrollY);
  const before = await danasTop();
  await cleo.getByRole('button', { name: 'Approve' }).dblclick({ delay: 80 });
  await sees(cleo, 'Approved');
  await sees(count, '2');
  assert.equal(await danasTop(), before);
  assert.equal(posts.length, 1);
  await photograph(page, 'approved');

  // Someone else decides Dana's call, and a refresh moves Bob's into its place.
  const [danas] = (await api('approvals')).items;
  await clickWhatTakesItsPlace(dana.getByRole('button', { name: 'Approve' }), () => api(`approvals/${danas.id}`, { approve: false }));
  await press(page, 'Deny');
  await sees(page, 'Denied');
  assert.equal(posts.length, 2);
});

test('a double click in the chat approves one of two calls', async (t) => {
  const page = await logIn(t);
  await page.getByRole('link', { name: 'Chat', exact: true }).click();
  await say(page, 'Write two files');
  const card = (/** @type {string} */ file) => page.locator('.card', { hasText: file });
  await card('first.md').waitFor();
  const posts = postsOf(page);
  await card('first.md').getByRole('button', { name: 'Approve' }).dblclick({ delay: 150 });
  await card('first.md').getByRole('button', { name: 'Approve' }).waitFor({ state: 'detached' });
  await press(card('other.md'), 'Deny');
  await card('other.md').getByRole('button', { name: 'Deny' }).waitFor({ state: 'detached' });
  assert.equal(posts.length, 2);
  assert.equal(await page.locator('.card button[data-guarded]').count(), 0);
});

test('a double click admits one person, and access is revoked on the same page', async (t) => {
  for (const stranger of ['Sam North', 'Tess West', '王芳']) await write(stranger, 'may I?');
  const page = await logIn(t);
  await follow(page, 'Approvals');
  const posts = postsOf(page);
  const rows = page.getByRole('region', { name: 'Waiting to be let in' }).locator('tbody tr');
  const name = await rows.first().locator('strong').innerText();
  const before = await rows.nth(1).getByRole('button', { name: 'Admit' }).boundingBox();
  await rows.first().getByRole('button', { name: 'Admit' }).dblclick({ delay: 80 });
  const admitted = page.getByRole('region', { name: 'Let in', exact: true });
  await sees(admitted, name);
  await sees(rows.first(), 'Admitted');
  assert.deepEqual(await rows.nth(1).getByRole('button', { name: 'Admit' }).boundingBox(), before);
  assert.equal(posts.length, 1);

  await press(admitted, 'Revoke access');
  await sees(page.getByRole('dialog'), name);
  await press(page.getByRole('dialog'), 'Revoke access');
  await sees(admitted, 'Access revoked');
  await sees(page.getByRole('region', { name: 'Kept out' }), name);
  await photograph(page, 'admissions');
  await page.getByRole('searchbox').fill('tess');
  await hasRows(page, 1);
});

test('Undo and Fork are refused if the person has written since', async (t) => {
  const page = await logIn(t);
  await page.goto(`${origin}/#/conversations?q=张伟`);
  await follow(page, '张伟');
  for (const action of ['Undo', 'Fork']) {
    await press(page.getByRole('article').last(), action);
    await write('张伟', `written during ${action}`);
    await sees(page.getByRole('article').filter({ hasText: 'Answered' }), `You said: written during ${action}`);
    const [answer] = await Promise.all([page.waitForResponse(/truncate|fork/), press(page.getByRole('dialog'), action)]);
    assert.equal(answer.status(), 409);
    await sees(page, 'the conversation has changed');
  }
  await page.reload();
  await sees(page, 'You said: 你好');
  assert.equal(await page.getByRole('article').count(), 3);
});

test('Stop ends only the turn that was shown', async (t) => {
  await write('Dana Cole', 'Write a note');
  const page = await logIn(t);
  await page.goto(`${origin}/#/conversations?q=Dana+Cole`);
  await follow(page, 'Dana Cole');
  await sees(page.locator('.heading'), 'Waits for approval');

  // While the page hears of no change, her turn ends and her next one begins.
  const summary = page.url().split('#/')[1] ?? '';
  const shown = await api(summary);
  await page.route(`**/api/v1/${summary}`, (route) => route.fulfill({ json: shown }));
  await api(`${summary}/stop`, {});
  await until(async () => !(await api(summary)).running);
  await write('Dana Cole', 'Write another note');
  await until(async () => (await api(summary)).awaits_approval);
  await press(page, 'Stop');
  await sees(page, 'That turn had already ended.');
  assert.equal((await api(summary)).awaits_approval, true);

  await page.unrouteAll();
  await page.locator(`[data-guarded="stop-${(await api(summary)).turn}"]`).click();
  await until(async () => !(await api(summary)).running);
});

test('a list does not move while the pointer is on its way to a link', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Conversations');
  const first = page.locator('.entries a').first();
  const before = await first.getAttribute('href');
  const aiming = await first.evaluateHandle((link) => {
    const list = link.closest('.region > .stack');
    const aim = () => list?.dispatchEvent(new PointerEvent('pointermove'));
    aim();
    return setInterval(aim, 50);
  });
  await write('Colleague 000', 'to the top');
  await page.waitForResponse(async (response) => response.url().includes('conversations') && (await response.text()).includes('to the top'));
  await page.waitForTimeout(300); // in which a redraw would come
  assert.equal(await first.getAttribute('href'), before);
  await aiming.evaluate((timer) => clearInterval(timer));
  await sees(first, 'to the top');
});

test('the filters and the people fit a Chinese phone in the dark', async (t) => {
  const page = await logIn(t, { locale: 'zh-CN', colorScheme: 'dark', viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true });
  await page.goto(`${origin}/#/approvals`);
  await sees(page, '已被拒绝');
  await photograph(page, 'phone-admissions');
  await page.goto(`${origin}/#/unanswered`);
  await page.getByRole('combobox', { name: '聊天' }).fill('项目组 5');
  await page.getByRole('option', { name: '项目组 55' }).waitFor();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await page.getByRole('option', { name: '项目组 55' }).tap();
  await hasRows(page, 1);
  await page.getByRole('combobox', { name: '用户' }).fill('0');
  await sees(page, '还有更多结果');
  await photograph(page, 'phone-picker');
});
