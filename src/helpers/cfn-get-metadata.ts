import { textOf } from '../init/format-value.ts';
import { isEmpty, valueAt } from '../init/value.ts';
import { CloudFormation } from './aws/cloudformation.ts';
import { CONNECTION_OPTIONS } from './aws/connection-options.ts';
import { describeWithMetadata } from './aws/resource.ts';
import { Failure } from './common/failure.ts';
import { log } from './common/log.ts';
import { OptionConflict, start } from './common/program.ts';

start({
  name: 'cfn-get-metadata',
  options: {
    ...CONNECTION_OPTIONS,
    key: { short: 'k', value: 'PATH', help: 'Print only the value at this dotted path' },
    verbose: { short: 'v', help: 'Log in detail' },
  },
  async run({ options }) {
    const { stack, resource, key } = options;
    log.verbose = options.verbose !== undefined;
    if (!stack || !resource)
      throw new OptionConflict('Error: You must specify both a stack name and logical resource id');
    const { metadata } = await describeWithMetadata(new CloudFormation(options), stack, resource);
    const value = (key ? valueAt(metadata, key) : metadata) ?? null;
    if (isEmpty(value)) throw new Failure(`Error: ${key} is not present in the metadata for ${resource}`);
    // A reader such as `head` may leave early.
    process.stdout.on('error', () => process.exit(1));
    process.stdout.write(`${textOf(value, 4)}\n`);
  },
});
