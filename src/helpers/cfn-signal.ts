import { warn } from './common/events.ts';
import { log } from './common/log.ts';
import { OptionConflict, start } from './common/program.ts';
import { SIGNAL_OPTIONS, statusOf } from './signal/options.ts';
import { signalHandle, signalResource } from './signal/send.ts';

start({
  name: 'cfn-signal',
  operands: '[WaitConditionHandle URL]',
  options: SIGNAL_OPTIONS,
  usageHints: new Map([
    ['no such option: -v', 'cfn-signal has no verbose option, here or on AWS. Remove -v.'],
    ['no such option: --verbose', 'cfn-signal has no verbose option, here or on AWS. Remove --verbose.'],
  ]),
  async run({ options, positionals: [handle] }) {
    log.verbose = true;
    const { stack, resource } = options;
    if (options.url && process.argv.some((arg) => arg.startsWith('-u'))) {
      warn({
        message: "AWS's cfn-signal rejects -u, although its manual lists it. Write --url.",
        lenient: true,
        name: 'signal-short-url',
      });
    }
    if (handle && resource)
      throw new OptionConflict('Error: Cannot specify both a WaitConditionHandle URL and a logical resource id');
    if (handle) return signalHandle(handle, statusOf(options), options);
    if (!resource) {
      const hint = options.reason && stack ? 'In cfn-signal, -r is the reason. Write --resource.' : undefined;
      throw new OptionConflict('Error: You must specify a WaitConditionHandle URL, or --stack and --resource', {
        hint,
      });
    }
    if (!stack) throw new OptionConflict('Error: You must specify --stack together with --resource');
    return signalResource(stack, resource, statusOf(options), options);
  },
});
