// Chromium, and the steps that the tests share. console_test.go sets the environment.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';

/** @import { TestContext } from 'node:test' */
/** @import { BrowserContextOptions, Page } from 'playwright-core' */

export const { CONSOLE_URL: origin = '', CONSOLE_TOKEN: token = '' } = process.env;
/** The console, and the sign-in provider if there is one. */
const origins = [origin, process.env.ISSUER];
const patience = 60_000;

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, timeout: 3 * patience });
after(() => browser.close());

/**
 * A fresh browser. The test fails if its page throws, breaks the content-security policy or calls another origin.
 * @param {TestContext} t
 * @param {BrowserContextOptions} [options]
 */
export async function open(t, options) {
  const context = await browser.newContext({ locale: 'en-GB', viewport: { width: 1280, height: 880 }, reducedMotion: 'reduce', ...options });
  context.setDefaultTimeout(patience);
  const page = await context.newPage();
  /** @type {string[]} */
  const faults = [];
  page.on('pageerror', (error) => faults.push(String(error.stack)));
  page.on('request', (request) => origins.includes(new URL(request.url()).origin) || faults.push(`called ${request.url()}`));
  page.on('console', (line) => line.type() === 'error' && !line.text().startsWith('Failed to load resource') && faults.push(line.text()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

/**
 * The same, logged in by a link.
 * @param {TestContext} t
 * @param {BrowserContextOptions} [options]
 */
export async function logIn(t, options) {
  const page = await open(t, options);
  await page.goto(`${origin}/#token=${encodeURIComponent(token)}`);
  await page.locator('.shell').waitFor();
  return page;
}

/**
 * @param {Page} page
 * @param {string} name
 */
export const follow = (page, name) => page.getByRole('link', { name }).first().click();

/**
 * @param {Pick<Page, 'getByRole'>} within
 * @param {string} name
 */
export const press = (within, name) => within.getByRole('button', { name, exact: true }).click();

/**
 * @param {Pick<Page, 'getByText'>} within
 * @param {string | RegExp} text
 */
export const sees = (within, text) => within.getByText(text).filter({ visible: true }).first().waitFor();

/**
 * Calls the API with the token.
 * @param {string} path
 * @param {unknown} [body] Makes the call a POST.
 */
export async function api(path, body) {
  const headers = { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' };
  const response = await fetch(`${origin}/api/v1/${path}`, { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) });
  assert.ok(response.ok, `${path}: ${response.status}`);
  return response.status === 204 ? undefined : response.json();
}

/**
 * Waits until something holds that the page does not show.
 * @param {() => Promise<boolean>} holds
 */
export async function until(holds) {
  const deadline = Date.now() + patience;
  while (!await holds()) {
    assert.ok(Date.now() < deadline, `still false: ${holds}`);
    await sleep(100);
  }
}

/**
 * @param {Page} page
 * @param {string} text
 */
export async function say(page, text) {
  const box = page.getByRole('textbox', { name: 'Message' });
  await box.fill(text);
  await box.press('Enter');
}

/**
 * Checks that nothing sticks out of the page or squeezes a table's main column, from a phone's width to a laptop's.
 * @param {Page} page
 */
export async function fitsEveryWidth(page) {
  const before = page.viewportSize();
  assert.ok(before);
  for (const width of [360, 850, 1125]) {
    await page.setViewportSize({ ...before, width });
    const { pageWidth, columns } = await page.evaluate(() => ({
      pageWidth: document.documentElement.scrollWidth,
      columns: Array.from(document.querySelectorAll('td.wide'), (cell) => cell.clientWidth),
    }));
    assert.ok(pageWidth <= width, `the page is ${pageWidth} pixels wide in a window of ${width}`);
    assert.ok(Math.min(...columns) >= 200, `a main column is ${Math.min(...columns)} pixels wide in a window of ${width}`);
  }
  await page.setViewportSize(before);
}

/**
 * @param {Page} page
 * @param {string} name
 */
export async function photograph(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
}
