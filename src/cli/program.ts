import { readFileSync } from 'node:fs';
import { Command, Option } from '@commander-js/extra-typings';
import { installedPath } from '../protocol/installation.ts';
import { DEFAULT_REGION } from '../protocol/regions.ts';
import { EGRESS_MODES } from './server-options.ts';

const collect = (value: string, earlier: string[] | undefined): string[] => [...(earlier ?? []), value];
const json = new Option('--json', 'print one JSON value on standard output');
const inRegion = new Option('--region <region>', 'needed only if several regions have a stack of that name');
const TARGET = 'STACK/LogicalId, or an instance id';

// Each command's code is loaded when it runs.
export const program = new Command('stackyard')
  .description('CloudFormation on your own machine, with instances that really boot.')
  .version((JSON.parse(readFileSync(installedPath('package.json'), 'utf8')) as { version: string }).version)
  .showHelpAfterError('Run with --help for usage.')
  .exitOverride();

program
  .command('up')
  .description('create or update a stack, with live progress')
  .argument('<template>', 'a JSON or YAML file')
  .option('--name <name>', "the stack's name (default: from the file's)")
  .option('-p, --parameter <key=value>', 'a parameter; repeat for more', collect)
  .option('--parameters <file>', 'parameters from a JSON or YAML file')
  .option('--region <region>', 'any region name', DEFAULT_REGION)
  .option('--keep', 'do not roll back, so that a failed guest stays')
  .option('--strict', 'refuse recorded types and stand-in images')
  .option('--wait-full', 'wait for a signal until its time-out even after the user data has failed')
  .addOption(json)
  .action(async (template, options) => (await import('./commands/up.ts')).up(template, options));

program
  .command('down')
  .description('delete a stack')
  .argument('<stack>')
  .addOption(inRegion)
  .addOption(json)
  .action(async (stack, options) => (await import('./commands/down.ts')).down(stack, options));

program
  .command('ls')
  .description('list stacks, their instances and their URLs')
  .addOption(json)
  .action(async (options) => (await import('./commands/ls.ts')).ls(options));

program
  .command('logs')
  .description("print an instance's bootstrap logs, which outlive it")
  .argument('<target>', TARGET)
  .option('-f, --follow', 'keep printing while the instance runs')
  .addOption(inRegion)
  .action(async (target, options) => (await import('./commands/logs.ts')).logs(target, options));

program
  .command('exec')
  .description('run a command in an instance, as root')
  .usage('[options] <target> -- <command...>')
  .argument('<target>', TARGET)
  .argument('<command...>')
  .addOption(inRegion)
  .action(async (target, command, options) => (await import('./commands/exec.ts')).exec(target, command, options));

program
  .command('shell')
  .description('open a root shell in an instance')
  .argument('<target>', TARGET)
  .addOption(inRegion)
  .action(async (target, options) => (await import('./commands/exec.ts')).shell(target, options));

program
  .command('env')
  .description('print the variables that point AWS clients at the server')
  .addOption(json)
  .action(async (options) => (await import('./commands/env.ts')).env(options));

program
  .command('serve')
  .description('run the server on loopback; other commands start it when they need it')
  .option('--detach', 'run in the background, and return once it answers')
  .option('--port <port>', '0 picks a free one (STACKYARD_PORT)')
  .option('--egress <mode>', `what guests reach: ${EGRESS_MODES.join(', ')} (STACKYARD_EGRESS; default: open)`)
  .option('--mirror <url=path>', 'answer a URL from a file, or a prefix from a folder (STACKYARD_MIRROR)', collect)
  .option('--image <id=ref>', 'boot an image id from your own OCI image (STACKYARD_IMAGE)', collect)
  .option('--no-boot', 'instances are records; needs no container engine (STACKYARD_NO_BOOT)')
  .action(async (options) => (await import('./commands/serve.ts')).serve(options));

program
  .command('stop')
  .description('stop the server; guests keep running')
  .action(async () => (await import('./commands/stop.ts')).stop());

program
  .command('doctor')
  .description('check this host by booting a probe guest, and say what to fix')
  .action(async () => (await import('./commands/doctor.ts')).doctor());
