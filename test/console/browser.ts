import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';

const QUIET = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];

/** The Chromium on the PATH. It resolves no name but loopback's, so it reaches nothing outside this machine. */
export function launchBrowser() {
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  const loopbackOnly = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*, EXCLUDE localhost';
  return chromium.launch({ executablePath, args: [...QUIET, '--no-proxy-server', loopbackOnly] });
}

/** A page in a profile of its own. `problems` collects its errors, and `received` all that the server told it. */
export async function openPage(browser, url) {
  const context = await browser.newContext({ viewport: { width: 1360, height: 800 }, reducedMotion: 'reduce' });
  context.setDefaultTimeout(120_000);
  const page = await context.newPage();
  const [problems, received] = [[], []];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  page.on('response', (response) => {
    if (response.url().includes('/api/'))
      response.text().then(
        (text) => received.push(text),
        () => {},
      );
  });
  await page.goto(url);
  return { page, problems, received };
}

/** The same, once the link's token has been taken, at an address within the console. */
export async function openConsole(browser, link, address = '/') {
  const opened = await openPage(browser, link);
  await opened.page.getByRole('link', { name: 'Stackyard' }).waitFor();
  await go(opened.page, address);
  return opened;
}

export const go = (page, address) => page.evaluate((hash) => (location.hash = hash), address);
export const follow = (page, name) => page.getByRole('link', { name, exact: true }).first().click();
export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
export const status = (page, text) => page.getByRole('status').getByText(text, { exact: true }).waitFor();
