// Erasing Alice, whose salary the bot has repeated to others. erasure_test.go sets the scene. The tests run in this order.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { follow, logIn, origin, photograph, press, sees } from './browser.js';

/** @import { Page } from 'playwright-core' */

const salary = '48,200';

/**
 * @param {Page} page
 * @param {string} path
 */
const read = (page, path) => page.evaluate((address) => fetch(`api/v1/${address}`).then((response) => response.json()), path);

/**
 * @param {Page} page
 * @param {string} name
 */
async function pick(page, name) {
  await page.goto(`${origin}/#/erase`);
  await page.locator('.picker input').fill(name);
  await page.locator('.picker').getByRole('option', { name }).click();
}

/**
 * The turns and tokens of the charts, and the tokens of Usage.
 * @param {Page} page
 */
async function totals(page) {
  const [points, days] = [await read(page, 'activity'), await read(page, 'usage')];
  const sum = (/** @type {Record<string, number>[]} */ rows, /** @type {string} */ key) => rows.reduce((total, row) => total + (row[key] ?? 0), 0);
  return { turns: sum(points.items, 'turns'), charted: sum(points.items, 'tokens'), used: sum(days.items, 'input') + sum(days.items, 'output') };
}

test('a name typed in place of an id erases nothing, and is not recorded', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Erase a person');
  await page.getByRole('combobox', { name: 'Bot' }).selectOption('main');
  await pick(page, 'Zebedee');
  await sees(page, 'Nothing is stored under this id');
  assert.equal(await page.getByRole('button', { name: 'Erase', exact: true }).count(), 0);
  const answer = await page.evaluate(() => fetch('api/v1/erasures', {
    method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify({ bot: 'main', person: 'Zebedee' }),
  }).then((response) => response.json()));
  assert.equal(answer.found, false);
  assert.doesNotMatch(JSON.stringify(await read(page, 'audit')), /Zebedee/);
});

test('the preview fits a phone', async (t) => {
  const page = await logIn(t, { locale: 'zh-CN', colorScheme: 'dark', viewport: { width: 360, height: 740 } });
  await pick(page, 'alice');
  await sees(page, '仍会保留');
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await photograph(page, 'erasure-phone');
});

test('erasure says what goes and stays, takes what the bot repeated, and leaves the rest', async (t) => {
  const [page, group, direct] = [await logIn(t), await logIn(t), await logIn(t)];
  await follow(group, 'Conversations');
  await follow(group, '/compress');
  await sees(group, 'Earlier turns were summarised');
  await sees(group, `I know of ${salary}`);
  await follow(direct, 'Conversations');
  await follow(direct, 'Between us');
  await sees(direct.getByRole('article'), salary);
  const before = await totals(page);
  assert.equal(before.charted, before.used);

  await pick(page, 'alice');
  const goes = page.getByRole('region', { name: 'What goes' });
  for (const line of [/own conversations.*: 1/, /had their words in view: its answer.*: 6/, /Summaries.*: 1/, /tasks that had.*: 1/, /Remembered facts.*: 1/]) {
    await sees(goes, line);
  }
  await sees(page.getByRole('region', { name: 'What stays' }), 'Everything on the chat platform');
  await sees(page, 'Other people lose answers too: 6.');
  const promised = await goes.getByRole('listitem').allInnerTexts();
  await photograph(page, 'erasure-preview');
  await press(page, 'Erase');
  await sees(page.getByRole('dialog'), 'Erase the data of alice?');
  await photograph(page, 'erasure-question');
  await press(page.getByRole('dialog'), 'Erase');
  await sees(page.getByRole('status'), 'Erased the data of alice');
  assert.deepEqual(await page.getByRole('region', { name: 'What went' }).getByRole('listitem').allInnerTexts(), promised);
  await sees(page.getByRole('region', { name: 'What stays' }), 'other people’s tool calls in the audit log');
  await photograph(page, 'erasure-report');

  await sees(group, 'Erased: this was written with');
  await direct.getByRole('article').waitFor({ state: 'detached' });
  for (const tab of [group, direct]) await tab.waitForFunction((figure) => !document.body.textContent?.includes(figure), salary);
  await sees(group, 'I know of no figure');
  await sees(group, 'Give me a recap');
  await photograph(group, 'erasure-group');

  assert.deepEqual((await read(page, `conversations?q=${salary}`)).items, []);
  for (const { id } of (await read(page, 'conversations')).items) {
    const all = [await read(page, `conversations/${id}`), await read(page, `conversations/${id}/transcript`), await read(page, `conversations/${id}/tasks`)];
    assert.equal(JSON.stringify(all).includes(salary), false, `conversation ${id}`);
  }
  assert.deepEqual(await totals(page), before);
  await follow(page, 'Audit log');
  await sees(page.getByRole('row', { name: 'Approved' }), 'Bob has Friday.');
});
