import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { inCheckout, KEYS, scratchHome } from '../bench/support/server.mjs';
import { exportersOf } from './templates.mjs';
import { guess, prepareGuesses, requiredParameters } from './values.mjs';

const MOST_PREREQUISITES = 8;
const PAGE_PATIENCE_MS = 60_000;

/** In an account of its own, so that no template leans on what another left. */
export async function tryTemplate(template, settings) {
  const started = Date.now();
  const home = scratchHome();
  const port = await home.serve(...settings.serveFlags);
  const account = { endpoint: `http://127.0.0.1:${port}`, region: 'us-east-1', credentials: KEYS };
  const attempt = { ...settings, home, guesses: await prepareGuesses(account), stacks: [], notes: [] };
  try {
    const outcome = await deployWithPrerequisites(attempt, template, 'subject');
    const failure = failureOf(outcome);
    const pages = failure || !settings.boot ? [] : await Promise.all(Object.entries(outcome.urls).map(openPage));
    const closed = outcome.warnings.filter((warning) => settings.boot && warning.includes('does not open'));
    const leftovers = await deleteAll(attempt);
    const passed = !failure && pages.every(({ ok }) => ok) && leftovers.length === 0;
    const details = [failure, ...pages.map(({ text }) => text), ...closed, ...leftovers, ...attempt.notes];
    return {
      verdict: passed ? 'passed' : 'FAILED',
      seconds: Math.round((Date.now() - started) / 1000),
      detail: details.filter(Boolean).join(' '),
    };
  } finally {
    await home.dispose();
  }
}

/** A command's JSON, whatever its exit status. */
function outcomeOf({ home, patienceMs }, ...args) {
  return new Promise((resolve) => {
    const options = { env: home.env, timeout: patienceMs, maxBuffer: Infinity };
    execFile(inCheckout('bin/stackyard'), [...args, '--json'], options, (error, stdout, stderr) => {
      const message = error?.killed
        ? `It did not end in time. ${stderr.trim().split('\n').at(-1)}`
        : stderr.slice(-300);
      resolve(stdout ? JSON.parse(stdout) : { warnings: [], diagnosis: [{ cause: 'no-outcome', message }] });
    });
  });
}

function failureOf({ diagnosis: [first] }) {
  return first && `${first.cause}${first.line ? ` at line ${first.line}` : ''}: ${first.message}`;
}

async function deployWithPrerequisites(attempt, template, name) {
  const { home, guesses, all, stacks, notes } = attempt;
  const parameters = requiredParameters(template.document, guesses).map(([key, value]) => `-p${key}=${value}`);
  for (let round = 0; ; round++) {
    const outcome = await outcomeOf(
      attempt,
      'up',
      template.file,
      '--name',
      name,
      ...parameters,
      ...givenFlags(attempt),
    );
    const said = outcome.diagnosis.map(({ message, reason }) => `${message} ${reason}`).join(' ');
    const missing = /No export named (\S+) found/.exec(said)?.[1];
    const [exporter] = missing && round < MOST_PREREQUISITES ? exportersOf(missing, template.file, all) : [];
    const madeUp = missing && round < MOST_PREREQUISITES && guess(guesses, missing);
    const exporterName = exporter?.stackName ?? `needed-${stacks.length}`;
    if (exporter && !stacks.includes(exporterName)) {
      const failure = failureOf(await deployWithPrerequisites(attempt, exporter.template, exporterName));
      notes.push(`After ${basename(exporter.template.file)}${failure ? `, which failed with ${failure}` : '.'}`);
      if (!failure) continue;
    } else if (madeUp) {
      attempt.exports = { ...attempt.exports, [missing]: madeUp };
      writeFileSync(join(home.folder, 'given.json'), JSON.stringify({ exports: attempt.exports }));
      notes.push(`The export ${missing} was made up.`);
      continue;
    }
    if (outcome.status !== null) stacks.push(name);
    return outcome;
  }
}

function givenFlags({ home, exports }) {
  return exports ? ['--given', join(home.folder, 'given.json')] : [];
}

/** A load balancer has yet to find its targets healthy when the stack completes. */
async function openPage([output, url]) {
  for (const deadline = Date.now() + PAGE_PATIENCE_MS; ; await setTimeout(1000)) {
    const page = await fetch(url, { signal: AbortSignal.timeout(10_000) })
      .then(async (response) => ({ ok: response.ok, text: `${response.status} "${wordsOf(await response.text())}"` }))
      .catch((error) => ({ ok: false, text: error.cause?.message ?? error.message }));
    if (page.ok || Date.now() > deadline) return { ok: page.ok, text: `${output}: ${page.text}.` };
  }
}

function wordsOf(html) {
  const text = html.replace(/<(style|script)\b.*?<\/\1>|<[^>]*>/gis, ' ');
  return text.replace(/\s+/g, ' ').trim().slice(0, 140);
}

async function deleteAll(attempt) {
  const leftovers = [];
  for (const name of attempt.stacks.toReversed()) {
    const outcome = await outcomeOf(attempt, 'down', name);
    if (outcome.status !== 'DELETE_COMPLETE') leftovers.push(`${name} was not deleted: ${failureOf(outcome)}`);
  }
  return leftovers;
}
