import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { follow, launchBrowser, openConsole, press, status } from '../console/browser.ts';
import { MARKUP, SECRET, SITE } from '../console/templates.ts';
import { startStackyard } from '../support/stackyard.ts';

const LOG = '/var/log/cloud-init-output.log';
const PATIENTLY = { timeout: 120_000 };
const MAY_BUILD_IMAGES = { timeout: 550_000 };
const lineOf = (text) => SITE.split('\n').findIndex((line) => line.includes(text)) + 1;

let yard, browser, link, failure;
const open = (address) => openConsole(browser, link, address);

beforeAll(async () => {
  [yard, browser] = await Promise.all([startStackyard(), launchBrowser()]);
  link = (await yard.cli(['console', '--print'])).stdout.trim();
  const failing = ['-p', `Password=${SECRET}`, '-p', 'Command=ls /nowhere'];
  failure = yard.up(yard.write('broken.yaml', SITE), ...failing);
});
afterAll(async () => {
  await browser?.close();
  await yard?.dispose();
});

describe('a stack deployed from the form', () => {
  let page, problems, received;
  beforeAll(async () => {
    ({ page, problems, received } = await open('/deploy'));
  });

  test('is checked and planned first, then watched to the end', async () => {
    const editor = page.getByRole('textbox', { name: 'Template' });
    await editor.fill('Resources:\n  Topic:\n    Type: AWS::SNS::Topik\n');
    await page.getByRole('button', { name: /Did you mean.*AWS::SNS::Topic/ }).click();
    expect(await page.locator('.marked-line').textContent()).toContain('Topik');

    const buffer = Buffer.from(`\uFEFF${SITE.replaceAll('\n', '\r\n')}`);
    await page.locator('input[type=file]').setInputFiles({ name: 'site.yaml', mimeType: 'text/plain', buffer });
    await page.getByLabel('Password').fill(SECRET);
    expect(await page.getByLabel('Password').getAttribute('type')).toBe('password');
    await page.getByLabel('Size').selectOption('t3.small');
    await page.getByLabel('Command').fill('until [ -e /tmp/go ]; do sleep 0.1; done');
    await press(page, 'Preview the changes');
    await page.getByText('Waits for 1 signal within PT10M.').waitFor();
    expect(await page.locator('.changes strong').allTextContents()).toEqual(['Logs', 'Firewall', 'Box']);
    await press(page, 'Create site');

    await page.locator('.node.busy', { hasText: 'command 2_chosen' }).getByText('stand-in').waitFor(MAY_BUILD_IMAGES);
    await page.locator('.node.good', { hasText: 'Logs' }).getByText('recorded').waitFor();
    expect(await page.locator('.react-flow__edge').count()).toBe(1);
    await yard.sh('site/Box', 'touch /tmp/go');
    await status(page, 'Create complete');
    expect(await page.locator('.node.good').count()).toBe(3);
  });

  test("has a timeline down to each step's output and line, at an address of its own", async () => {
    await follow(page, 'Timeline');
    await page.getByText('success signal to Box').waitFor();
    expect(await page.locator('.span.critical .label').allTextContents()).toEqual([
      'Firewall',
      'Box',
      'boot',
      'user data',
      'config config',
      'command 1_greet',
      'command 2_chosen',
      'success signal to Box',
    ]);
    await page.getByRole('link', { name: 'command 1_greet' }).press('Enter');
    await page.reload();
    expect(await page.getByRole('log').textContent()).toBe(`${MARKUP} with ****`);
    expect(await page.locator('.marked-line').textContent()).toContain('1_greet:');
    await page.keyboard.press('Escape');
    await page.getByRole('log').waitFor({ state: 'detached' });
  });

  test('has outputs that open, and the page that opens gets nothing of the console', async () => {
    await follow(page, 'Outputs and parameters');
    await page.getByRole('row', { name: 'Login admin:****' }).waitFor();
    await page.getByRole('row', { name: 'Size t3.small' }).waitFor();
    expect(await page.getByRole('row', { name: 'Script' }).getByRole('link').count()).toBe(0);
    const opening = page.context().waitForEvent('page');
    await page.getByRole('row', { name: /^Site/ }).getByRole('link').click();
    const guest = await opening;
    await guest.getByRole('heading', { name: 'A guest' }).waitFor();
    const seen = await guest.evaluate(() => [window.opener, document.referrer, localStorage.length]);
    expect(seen).toEqual([null, '', 0]);
    expect(await page.context().cookies()).toEqual([]);
    expect(page.url()).not.toContain('token');

    // Not even with the token.
    const token = new URL(link).hash.replace('#token=', '');
    const terminal = `ws://${new URL(link).host}/_stackyard/api/console/terminal?target=site/Box`;
    const connect = ([url, secret]) =>
      new Promise((resolve) => {
        const socket = new WebSocket(url, ['stackyard', secret]);
        socket.onopen = socket.onerror = ({ type }) => resolve(type);
      });
    expect(await guest.evaluate(connect, [terminal, token])).toBe('error');
    expect(await page.evaluate(connect, [terminal, token])).toBe('open');
    await guest.close();
  });

  test('has live logs, masked, of which 50 MB can be loaded', async () => {
    await follow(page, 'Graph');
    await page.locator('.node', { hasText: 'Box' }).click();
    await page.getByRole('complementary', { name: 'Details' }).getByRole('link', { name: 'Logs' }).click();
    await page.getByText(`${MARKUP} booting with ****`).waitFor();
    await yard.sh('site/Box', `printf 'later hunter2' >> ${LOG}; sleep 0.3; echo -opensesame >> ${LOG}`);
    await page.getByText('later ****').waitFor();

    await follow(page, 'cfn-hup.log');
    await yard.sh('site/Box', `seq -f '%099.0f' 500000 >> ${LOG}; echo the end >> ${LOG}`);
    await follow(page, 'cloud-init-output.log');
    await page.getByText('the end', { exact: true }).waitFor();
    await press(page, 'Load them');
    await page
      .locator('.cm-gutterElement', { hasText: /^500\d{3}$/ })
      .last()
      .waitFor();
    await page.getByText('the end', { exact: true }).waitFor();
    expect(await page.locator('.cm-line').count()).toBeLessThan(1000);
    await page.getByRole('textbox', { name: 'Log' }).press('Control+Home');
    await page.getByText('later ****').waitFor();
  });

  test("follows the guest's console too", async () => {
    await follow(page, 'console');
    await page.getByText('Following the console').waitFor();
    await yard.sh('site/Box', 'echo said to the console > /dev/console');
    await page.getByText('said to the console').waitFor();
  });

  test('has a terminal, which leaves no process behind', async () => {
    const shows = (text) => page.locator('.xterm-rows').getByText(text).first().waitFor();
    await follow(page, 'Terminal');
    await shows(/root@.*#/);
    await page.keyboard.type('echo "$(whoami) é $((6 * 7))"; yes\n');
    await shows(/^y\s*$/);
    await page.keyboard.press('Control+C');
    await shows(/root@.*#/);
    await page.setViewportSize({ width: 1000, height: 600 });
    const rows = () => page.locator('.xterm-rows > div').count();
    await expect.poll(rows, PATIENTLY).toBeLessThan(30);
    const resized = await rows();
    await page.keyboard.type('clear; echo "$(whoami) é has $(stty size | cut -d" " -f1) rows"; exit\n');
    await shows(`root é has ${resized} rows`);
    await press(page, 'Open another');
    await shows(/root@.*#/);
    await page.keyboard.type('sleep 4321\n');

    const left = async () => (await yard.sh('site/Box', "pgrep -fa '^(tail|bash --login|sleep 4321)'")).stdout;
    await expect.poll(left, PATIENTLY).toContain('sleep 4321');
    await follow(page, 'site');
    await expect.poll(left, PATIENTLY).toBe('');
  });

  test('is deleted only after a confirmation', async () => {
    await press(page, 'Delete');
    await page.keyboard.press('Enter');
    await page.getByRole('dialog').waitFor({ state: 'hidden' });
    expect((await yard.settled('site')).StackStatus).toBe('CREATE_COMPLETE');
    await press(page, 'Delete');
    await press(page, 'Delete the stack');
    await status(page, 'Delete complete');
  });

  test('never gave the page its secret, nor an error', () => {
    expect(received.join()).toContain('****');
    expect(received.join()).not.toContain(SECRET);
    expect(problems).toEqual([]);
  });
});

test('a failure opens on its cause and its line after the rollback, and its logs remain', async () => {
  expect(await failure).toMatchObject({ status: 'ROLLBACK_COMPLETE' });
  const { page, problems, received } = await open();
  await page.getByText(MARKUP).waitFor();
  await follow(page, 'broken');
  expect(await page.getByRole('log').textContent()).toContain("cannot access '/nowhere'");
  await page.getByText(`broken.yaml, line ${lineOf('2_chosen:')}`).waitFor();
  expect(await page.locator('.marked-line').textContent()).toContain('2_chosen:');
  await follow(page, 'Timeline');
  await page.locator('.span.failed.critical', { hasText: 'command 2_chosen' }).waitFor();
  await page.locator('.span.undone', { hasText: 'delete Firewall' }).waitFor();
  await follow(page, 'Cause');
  await page.getByRole('link', { name: /^Logs of i-/ }).click();
  await page.getByText(`${MARKUP} booting with ****`).waitFor();
  await follow(page, 'Terminal');
  await page.getByText('The instance is terminated.').waitFor();
  expect(received.join()).not.toContain(SECRET);
  expect(problems).toEqual([]);
});
