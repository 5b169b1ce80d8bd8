import { formatValue } from '../init/format-value.ts';
import { INIT_KEY } from '../init/model.ts';
import { isEmpty } from '../init/value.ts';
import { Build } from './apply/build.ts';
import { STATE_DIRECTORY } from './apply/context.ts';
import { type Input, readInput } from './apply/input.ts';
import { noteCall } from './apply/note-call.ts';
import { CONNECTION_OPTIONS } from './aws/connection-options.ts';
import { warn } from './common/events.ts';
import { writeStateFile } from './common/files.ts';
import { log } from './common/log.ts';
import { complain, start } from './common/program.ts';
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
    noteCall(options, configSets);
    const input = await readInput(options, positionals);
    saveState(input);
    if (isEmpty(input.metadata.get(INIT_KEY))) {
      const message = `Could not find '${INIT_KEY}' key in ${input.origin}.`;
      warn({ message, lenient: false }, options.resource);
      return complain(message);
    }
    await new Build(input.metadata, options.resource).run(configSets);
  },
});

function saveState({ metadata, resourceKey }: Input): void {
  writeStateFile(`${STATE_DIRECTORY}/resume_db.json`, formatValue(new Map([['metadata', metadata]])));
  writeStateFile(`${STATE_DIRECTORY}/data/metadata.json`, formatValue(metadata, 4), 0o644);
  if (resourceKey) appliedMetadata.set(resourceKey, metadata);
}
