// The Usage and Feedback pages. reports_test.go has their data.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { fitsEveryWidth, follow, logIn, open, origin, photograph, press, sees } from './browser.js';

/** @import { Page } from 'playwright-core' */

/**
 * @param {Page} page
 * @param {string} region
 */
async function rowsOf(page, region) {
  const rows = await page.getByRole('region', { name: region }).locator('tbody tr').allInnerTexts();
  return rows.map((row) => row.replace(/\s+/g, ' ').trim());
}

test('finance finds who costs most, and downloads every row', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Usage');
  await sees(page, 'Tokens by day');
  await photograph(page, 'usage-by-day');
  await page.getByLabel('Group by').selectOption('person');
  await sees(page, 'The first 100 of 1,204 rows');
  assert.match(await page.locator('tbody tr').first().innerText(), /员工 1200\s+财务部.*12\.00/s);
  await sees(page, '7,206.00');
  await press(page, 'Show more');
  await sees(page, 'The first 200 of 1,204 rows');

  const [download] = await Promise.all([page.waitForEvent('download'), follow(page, 'Download CSV')]);
  assert.match(download.suggestedFilename(), /^usage-by-person-.*\.csv$/);
  const lines = (await readFile(await download.path(), 'utf8')).trimEnd().split('\r\n');
  assert.equal(lines.length, 1 + 1204);
  assert.equal(lines[1], 'ou_4b0,员工 1200,财务部,main,1,1080000,360000,84000,12.000000');

  await page.getByLabel('Group by').selectOption('day');
  await sees(page, 'Tokens by day');
  await page.getByRole('searchbox').fill('员工 000');
  await sees(page, '员工 0001');
  assert.equal(await page.locator('tbody tr').count(), 9);
  await photograph(page, 'usage-by-person');
  await fitsEveryWidth(page);
});

test('a period can be any two dates, and is kept in the address', async (t) => {
  const page = await logIn(t);
  await page.goto(`${origin}/#/usage?by=department`);
  await sees(page, 'No department');
  await page.getByLabel('Period').selectOption('dates');
  await page.getByLabel('First day').fill('2020-01-01');
  await sees(page, /1 Jan 2020/);
  await photograph(page, 'usage-by-department');
  await page.getByLabel('Last day').fill('2020-03-31');
  await sees(page, 'No model was called');
  await page.reload();
  await sees(page, 'No model was called');
  assert.equal(await page.getByLabel('Last day').inputValue(), '2020-03-31');

  const asked = page.waitForRequest(/usage\?by=department&month=\d{4}-\d\d&limit/);
  await page.getByLabel('Period').selectOption({ index: 3 });
  await asked;
});

test('an operator compares prompts, and goes from a poor rating to its turn', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Feedback');
  await sees(page, "It ignores <i>this year's</i> rules");
  await sees(page, 'By agent');
  assert.deepEqual(await rowsOf(page, 'By agent'), ['default 2 2 50%']);
  assert.deepEqual((await rowsOf(page, 'By version')).map((row) => row.split(' ').slice(-3).join(' ')), ['2 1 67%', '0 1 0%']);
  await photograph(page, 'feedback');

  await follow(page, 'How many days of leave');
  await page.locator('.turn').getByRole('button', { name: /^Prompt / }).click();
  await sees(page.getByRole('dialog'), 'Answer <b>briefly</b>.');
  await photograph(page, 'prompt');
  await press(page, 'Close');
});

test('a viewer sees the counts and nothing that anyone wrote', async (t) => {
  const page = await open(t);
  /** @type {string[]} */
  const forbidden = [];
  page.on('response', (response) => response.status() === 403 && forbidden.push(response.url()));
  await page.goto(`${origin}/#token=token-of-finance`);
  await follow(page, 'Feedback');
  await sees(page, '67%');
  assert.doesNotMatch(await page.locator('main').innerText(), /Poorly|leave|bob/);
  assert.equal(await page.getByRole('button', { name: /^Prompt / }).count(), 0);
  assert.deepEqual(forbidden, []);
});

test('both pages fit a phone, in Chinese and in the dark', async (t) => {
  const page = await logIn(t, { locale: 'zh-CN', colorScheme: 'dark', viewport: { width: 390, height: 800 } });
  for (const [name, query, text] of /** @type {const} */ ([['feedback', '', '报销流程'], ['usage', '?by=department&period=dates', '无部门']])) {
    await page.goto(`${origin}/#/${name}${query}`);
    await sees(page, text);
    assert.equal(await page.evaluate('document.documentElement.scrollWidth'), 390);
    await photograph(page, `${name}-phone`);
  }
});
