// The console says only what happened. outcomes_test.go sets the scene. The tests run in this order.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { api, fitsEveryWidth, follow, logIn, origin, photograph, press, sees, token, until } from './browser.js';

test('a call in a stopped turn was not run', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Conversations');
  await follow(page, '/stop');
  await sees(page.locator('.tool'), /^Not run$/);
});

test('/compress shows its tokens', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Conversations');
  await follow(page, '/compress');
  await sees(page.getByRole('article').filter({ hasText: 'Compressed' }).locator('header'), /\d.* tokens/);
});

test('a refused reply is not called answered, and has one row that says whom it was for', async (t) => {
  const page = await logIn(t);
  await follow(page, 'Conversations');
  await follow(page, 'are you there?');
  await sees(page, /^Not delivered$/);
  assert.equal(await page.getByRole('article').getByText('Answered').count(), 0);
  await photograph(page, 'outcomes-turn');

  await until(async () => { // the apologies have been tried too
    const { items } = await api('bots');
    return items.some((/** @type {{outbox: {count: number}, undelivered: {count: number}}} */ bot) => bot.outbox.count === 0 && bot.undelivered.count >= 2);
  });
  await follow(page, 'Undelivered replies');
  await sees(page.getByRole('row', { name: 'are you there?' }), 'dave');
  await sees(page.getByRole('row', { name: 'anyone home?' }), 'erin');
  assert.equal(await page.getByRole('row', { name: '230013' }).count(), 2);
  await photograph(page, 'outcomes-replies');
  await fitsEveryWidth(page);

  const phone = await logIn(t, { locale: 'zh-CN', colorScheme: 'dark', viewport: { width: 360, height: 740 } });
  await phone.goto(`${origin}/#/unanswered?view=replies`);
  await sees(phone, '重新发送');
  assert.equal(await phone.evaluate(() => document.documentElement.scrollWidth), 360);
  await photograph(phone, 'outcomes-replies-phone');
});

test('the charts count undelivered turns as failed, and the turns of /v1', async (t) => {
  const response = await fetch(`${origin}/v1/chat/completions`, {
    method: 'POST',
    headers: { 'Authorization': `Bearer ${token}`, 'Content-Type': 'application/json' },
    body: JSON.stringify({ model: 'default', messages: [{ role: 'user', content: 'hello' }] }),
  });
  assert.equal(response.status, 200);
  const page = await logIn(t);
  await sees(page.getByRole('region', { name: 'Turns' }), /Ended well\s*4\s*Failed\s*2/);
});

test('the overview names the next try and a missing approver, and recovers by itself', async (t) => {
  const page = await logIn(t);
  const hr = page.getByRole('row', { name: /^hr/ });
  await sees(hr, /refuses the app's credentials.*tried again every 10 seconds/);
  await sees(hr, 'It has no approvers or admins');
  await photograph(page, 'outcomes-overview');
  await fetch(process.env.MEND_URL ?? '');
  await sees(hr, 'Healthy');
});

test('a reply is sent again or dismissed, and its turn follows', async (t) => {
  const [page, turn] = [await logIn(t), await logIn(t)];
  await follow(turn, 'Conversations');
  await follow(turn, 'are you there?');
  await sees(turn, /^Not delivered$/);

  await page.goto(`${origin}/#/unanswered?view=replies`);
  await page.getByRole('row', { name: 'anyone home?' }).getByRole('button', { name: 'Dismiss' }).dblclick();
  await sees(page.getByRole('row', { name: 'anyone home?' }), 'Dismissed');
  await press(page.getByRole('row', { name: 'are you there?' }), 'Send again');
  await sees(turn.getByRole('article'), /^Answered$/);
  await page.reload();
  await sees(page, 'No reply was given up');

  await follow(page, 'Conversations');
  await follow(page, 'anyone home?');
  await sees(page, /^Not delivered$/);
});
