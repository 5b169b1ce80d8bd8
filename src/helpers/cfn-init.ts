import { existsSync } from 'node:fs';
import { formatValue } from '../init/format-value.ts';
import { INIT_KEY } from '../init/model.ts';
import { isEmpty } from '../init/value.ts';
import { messageOf } from '../lib/host-error.ts';
import { INIT_CALLS_FILE, type InitCall } from '../protocol/guest/init-calls.ts';
import { Build } from './apply/build.ts';
import { STATE_DIRECTORY } from './apply/context.ts';
import { type Input, readInput } from './apply/input.ts';
import { CONNECTION_OPTIONS } from './aws/connection-options.ts';
import { inGuest, warn } from './common/events.ts';
import { readText, writeStateFile } from './common/files.ts';
import { log } from './common/log.ts';
import { printError, start } from './common/program.ts';
import { appliedMetadata } from './common/state.ts';

start({
  name: 'cfn-init',
  operands: '[metadata file | -]',
  options: {
    ...CONNECTION_OPTIONS,
    configsets: { short: 'c', value: 'NAMES', help: 'The configSets to run, joined by commas (default: default)' },
    verbose: { short: 'v', help: 'Log in detail' },
  },
  usageHints: new Map([['no such option: --configSets', 'Write --configsets, in lower case.']]),
  async run({ options, positionals }) {
    log.verbose = options.verbose !== undefined;
    const configSets = (options.configsets ?? 'default').split(',');
    recordCall(options, configSets);
    const input = await readInput(options, positionals);
    saveState(input);
    if (isEmpty(input.metadata.get(INIT_KEY))) {
      const message = `Could not find '${INIT_KEY}' key in ${input.origin}.`;
      warn({ message, lenient: false }, options.resource);
      return printError(message);
    }
    await new Build(input.metadata, options.resource).run(configSets);
  },
});

function saveState({ metadata, resourceKey }: Input): void {
  writeStateFile(`${STATE_DIRECTORY}/resume_db.json`, formatValue(new Map([['metadata', metadata]])));
  writeStateFile(`${STATE_DIRECTORY}/data/metadata.json`, formatValue(metadata, 4), 0o644);
  if (resourceKey) appliedMetadata.set(resourceKey, metadata);
}

/** In one of Stackyard's guests, notes a call that the user data made. A retry of it is not noted again. */
function recordCall({ stack, resource }: { stack?: string; resource?: string }, configSets: string[]): void {
  if (!inGuest || !stack || !resource) return;
  try {
    if (!isCalledByUserData()) return;
    const args = process.argv.slice(2);
    const calls = existsSync(INIT_CALLS_FILE) ? (JSON.parse(readText(INIT_CALLS_FILE)) as InitCall[]) : [];
    if (calls.some((earlier) => earlier.args.join('\0') === args.join('\0'))) return;
    calls.push({ stack, resource, configSets, args, cwd: process.cwd(), env: process.env });
    writeStateFile(INIT_CALLS_FILE, JSON.stringify(calls));
  } catch (error) {
    log.debug(`This call was not noted: ${messageOf(error)}`);
  }
}

/** A hook of cfn-hup or a command of another cfn-init does not count, though cloud-init started those too. */
function isCalledByUserData(): boolean {
  const ancestors: number[] = [];
  for (let pid = process.ppid; pid > 1; pid = Number(/^PPid:\s*(\d+)/m.exec(readText(`/proc/${pid}/status`))?.[1])) {
    ancestors.push(pid);
  }
  return (
    [process.pid, ...ancestors].some((pid) => /\/cloud-[\w-]+\.service$/m.test(readText(`/proc/${pid}/cgroup`))) &&
    !ancestors.some((pid) => /\/cfn-(init|hup)\.cjs\0/.test(readText(`/proc/${pid}/cmdline`)))
  );
}
