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
