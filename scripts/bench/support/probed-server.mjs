import assert from 'node:assert/strict';
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { MIB } from './measure.mjs';
import { openClients } from './sdk.mjs';
import { inCheckout, scratchHome } from './server.mjs';

/** Runs `work` with a fresh server that says what it uses. Anything in its log but its routine lines is a failure. */
export async function withProbedServer(flags, work) {
  const home = scratchHome();
  const child = fork(inCheckout('bin/stackyard'), ['serve', ...flags], {
    env: home.env,
    execArgv: [...process.execArgv, '--expose-gc', '--import', new URL('probe.mjs', import.meta.url).href],
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  const log = text(child.stderr);
  const ended = new AbortController();
  child.on('exit', () => ended.abort());
  const reply = async () => (await once(child, 'message', { signal: ended.signal }))[0];

  /** `collect` has the garbage collected first. */
  async function usage({ collect = false } = {}) {
    child.send({ collect });
    const { heapUsed, rss, peakRss, cpuMs } = await reply();
    return { heapMiB: heapUsed / MIB, residentMiB: rss / MIB, peakMiB: peakRss / MIB, cpuMs };
  }
  const homeMiB = () => parseInt(execFileSync('du', ['-sb', home.env.STACKYARD_HOME], { encoding: 'utf8' })) / MIB;

  let aws, result;
  try {
    const { status, failure } = await reply();
    assert(status, failure);
    aws = openClients(status.endpoint);
    result = await work({ home, pid: child.pid, aws, usage, homeMiB });
  } finally {
    aws?.close();
    await home.dispose();
    process.stderr.write(complaintsIn(await log));
  }
  assert.equal(complaintsIn(await log), '', 'The server logged a fault.');
  return result;
}

const complaintsIn = (log) =>
  log.replace(
    /^\S+ (Stackyard is serving|The account's keys|Started a Podman|Built |Removed the |Stopped\.).*\n/gm,
    '',
  );
