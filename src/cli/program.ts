import { Command, Option } from '@commander-js/extra-typings';
import { installedPath } from '../lib/installed-path.ts';
import { DEFAULT_REGION } from '../lib/regions.ts';
import { EGRESS_MODES } from './connection/server-options.ts';
import { VERSION } from './version.ts';

// This file declares every command and option.

const collect = (value: string, earlier: string[] | undefined): string[] => [...(earlier ?? []), value];
const json = new Option('--json', 'print one JSON value on standard output');
const inRegion = new Option('--region <region>', 'needed only if several regions have a stack of that name');
const region = new Option('--region <region>', 'any region name').default(DEFAULT_REGION);
const parameter = new Option('-p, --parameter <key=value>', 'a parameter; repeat for more').argParser(collect);
const parameterFile = new Option('--parameters <file>', 'parameters from a JSON or YAML file');
const given = new Option('--given <file>', 'what must exist in the account first');
const assume = new Option('--assume', 'make up what the template expects of the account, and list it');
const strict = new Option('--strict', 'refuse recorded types and stand-in images');
const waitFull = new Option('--wait-full', 'wait out a time-out even when the signal or response can no longer come');
const warm = new Option('--warm', "start guests with their Init's packages installed; can hide an ordering fault");
const EGRESS_ALLOW = 'let guests reach a private host, *.domain or range; repeat for more (STACKYARD_EGRESS_ALLOW)';
const guests = new Option('--guests <kind>', 'container, vm, or auto to decide for each instance (STACKYARD_GUESTS)');
const isUnset = (command: { getOptionValueSource(name: string): unknown }, option: string): boolean =>
  command.getOptionValueSource(option) === 'default';
const STACK_OR_FILE = 'its name, or the file that it came from';
const TARGET = 'STACK/LogicalId, or an instance id';

// Each command's code is loaded when it runs.
export const program = new Command('stackyard')
  .description('CloudFormation on your own machine, with instances that really boot.')
  .version(VERSION)
  .showHelpAfterError('Run with --help for usage.')
  .exitOverride();

/** A command that takes a template, and the name, parameters and region of its stack. */
const stackCommand = (name: string, description: string) =>
  program
    .command(name)
    .description(description)
    .argument('<template>', 'a JSON or YAML file')
    .option('--name <name>', "the stack's name (default: from the file's)")
    .addOption(parameter)
    .addOption(parameterFile)
    .addOption(region);

stackCommand('up', 'create or update a stack, with live progress')
  .option('--keep', 'do not roll back, so that a failed guest stays')
  .addOption(given)
  .addOption(assume)
  .addOption(strict)
  .addOption(waitFull)
  .addOption(warm)
  .addOption(guests)
  .addOption(json)
  .action(async (template, options, command) =>
    (await import('./commands/up.ts')).up(template, options, isUnset(command, 'region')),
  );

stackCommand('dev', 'deploy a template, and apply each save to the live guests')
  .option('--keep', 'changes nothing: a failed guest always stays')
  .addOption(given)
  .addOption(assume)
  .addOption(strict)
  .addOption(waitFull)
  .addOption(warm)
  .addOption(guests)
  .option('--json', "print each deployment's result as one line of JSON")
  .action(async (template, options) => (await import('./commands/dev.ts')).dev(template, options));

stackCommand('plan', 'show the order of everything, and what an update would do')
  .addOption(guests)
  .addOption(json)
  .action(async (template, options) => (await import('./commands/plan.ts')).plan(template, options));

program
  .command('check')
  .description('find faults in templates, their Init and their user data, offline')
  .argument('<template...>')
  .addOption(new Option('--format <format>').choices(['text', 'json', 'sarif'] as const).default('text' as const))
  .option('--ignore <rule>', 'silence a rule; repeat for more', collect)
  .addOption(parameter)
  .addOption(parameterFile)
  .option('--region <region>', 'also check what depends on the region')
  .action(async (templates, options) => (await import('./commands/check.ts')).check(templates, options));

program
  .command('init')
  .description('write a checks file with what a template expects of the account')
  .argument('<template>', 'a JSON or YAML file')
  .addOption(parameter)
  .addOption(parameterFile)
  .addOption(region)
  .option('--no-boot', 'for `test --no-boot`: answer custom resources, and open no URL')
  .action(async (template, options, command) =>
    (await import('./commands/init.ts')).init(template, options, isUnset(command, 'region')),
  );

program
  .command('test')
  .description('deploy each template in a throw-away stack and run the checks in the file beside it')
  .argument('<template...>', 'templates, or folders of them')
  .option('--from <git-ref>', 'deploy each template as it was at that commit, then update it to the working copy')
  .option('--jobs <n>', 'how many cases run at once (default: by cores and memory; 20 on a cluster)')
  .option('--kubernetes', "run each case as a Job, on the cluster of the kubeconfig's current context")
  .option('--runner-image <ref>', "the Jobs' image (STACKYARD_RUNNER_IMAGE)")
  .option('--namespace <name>', "the Jobs' namespace (STACKYARD_NAMESPACE; default: the context's)")
  .option(
    '--pending-timeout <seconds>',
    'how long to wait while the cluster runs no case (STACKYARD_PENDING_TIMEOUT; default: 300)',
  )
  .option(
    '--region <region>',
    `for cases whose matrix names none; repeat for more (default: ${DEFAULT_REGION})`,
    collect,
  )
  .option('--output <folder>', 'where the JUnit report, the Markdown summary and the logs go', 'stackyard-results')
  .option('--junit <file>', 'where the JUnit report goes, if not there')
  .option('--no-boot', 'instances are records; needs no container runtime (STACKYARD_NO_BOOT)')
  .option('--egress-allow <host>', EGRESS_ALLOW, collect)
  .addOption(guests)
  .addOption(assume)
  .addOption(strict)
  .addOption(waitFull)
  .addOption(json)
  .action(async (templates, options) => (await import('./commands/test.ts')).test(templates, options));

const pod = program.command('pod', { hidden: true }).description('what `test --kubernetes` runs in its pods');
pod.command('run').action(async () => (await import('./commands/pod.ts')).runInPod());
pod.command('connect').action(async () => (await import('./commands/pod.ts')).connectInPod());

program
  .command('runner-image')
  .description('build and push an image with Stackyard, Podman and guest images, for Kubernetes and CI')
  .argument('<image>', 'REGISTRY/NAME:TAG')
  .option(
    '--with <names>',
    'the guest images, as in common,debian-12,amazon-linux-2-vm,python3.13,mariadb (default: common)',
    collect,
  )
  .option('--no-push', 'only build it')
  .action(async (image, options) => (await import('./commands/runner-image.ts')).runnerImage(image, options));

program
  .command('down')
  .description('delete a stack')
  .argument('<stack>', STACK_OR_FILE)
  .option('--force', 'leave behind what cannot be deleted')
  .addOption(inRegion)
  .addOption(json)
  .action(async (stack, options) => (await import('./commands/down.ts')).down(stack, options));

program
  .command('rollback')
  .description('undo a failure that was kept, or continue a rollback that failed')
  .argument('<stack>', STACK_OR_FILE)
  .option('--force', 'skip the resources that cannot be rolled back')
  .addOption(inRegion)
  .addOption(json)
  .action(async (stack, options) => (await import('./commands/down.ts')).rollback(stack, options));

program
  .command('why')
  .description("explain a stack's failure, or what it is waiting for")
  .argument('<stack>')
  .addOption(inRegion)
  .addOption(json)
  .action(async (stack, options) => (await import('./commands/why.ts')).why(stack, options));

program
  .command('ls')
  .description('list stacks, their instances and their URLs, and what stacks have left behind')
  .option('--retained', 'list only what was left behind: retained resources and snapshots')
  .addOption(json)
  .action(async (options) => (await import('./commands/ls.ts')).ls(options));

program
  .command('logs')
  .description("print an instance's bootstrap logs or a function's invocations, which outlive them")
  .argument('<target>', TARGET)
  .option('-f, --follow', 'keep printing while the instance runs, or as the function is invoked')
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
  .command('console')
  .description('open the web console in a browser')
  .option('--print', 'print its link instead')
  .action(async (options) => (await import('./commands/console.ts')).openConsole(options));

program
  .command('forward')
  .description("bring a shared server's URLs to this machine, until Ctrl-C")
  .argument('<stack>')
  .addOption(inRegion)
  .addOption(json)
  .action(async (stack, options) => (await import('./commands/forward.ts')).forward(stack, options));

program
  .command('examples')
  .description('print the folder that holds the example templates')
  .action(() => console.log(installedPath('examples')));

program
  .command('env')
  .description('print the variables that point AWS clients at the server')
  .option('--remote', 'those for another machine, if the server runs with --host')
  .addOption(json)
  .action(async (options) => (await import('./commands/env.ts')).env(options));

program
  .command('serve')
  .description('run the server; other commands start it when they need it')
  .option('--detach', 'run in the background, and return once it answers')
  .option('--port <port>', '0 picks a free one (STACKYARD_PORT)')
  .option('--egress <mode>', `what guests reach: ${EGRESS_MODES.join(', ')} (STACKYARD_EGRESS; default: open)`)
  .option('--egress-allow <host>', EGRESS_ALLOW, collect)
  .option(
    '--mirror <url=path>',
    'answer a URL from a file, or a prefix from a folder or a server (STACKYARD_MIRROR)',
    collect,
  )
  .option('--image <id=ref>', 'boot an image id from an OCI image or a qcow2 file (STACKYARD_IMAGE)', collect)
  .option(
    '--service-domain <domain>',
    'also answer <service>.<domain>, as a private cloud does (STACKYARD_SERVICE_DOMAIN)',
  )
  .option('--my-address <ip>', 'the address that security groups see this host as (STACKYARD_MY_ADDRESS)')
  .option('--time-scale <n>', 'make health checks, pauses, grace and draining N times shorter (STACKYARD_TIME_SCALE)')
  .addOption(guests)
  .option('--max-guests <n>', 'how many instances may run at once (STACKYARD_MAX_GUESTS; default: by memory)')
  .option('--no-boot', 'instances are records; needs no container runtime (STACKYARD_NO_BOOT)')
  .option('--host <address>', 'also serve other machines at this address, by TLS (STACKYARD_HOST; default: none)')
  .option('--tls-port <port>', "--host's port (STACKYARD_TLS_PORT; default: 4743)")
  .option('--tls-name <name>', 'what clients call the server (STACKYARD_TLS_NAME; default: --host)', collect)
  .option('--tls-cert <file>', 'your own certificate chain (STACKYARD_TLS_CERT; default: one is made)')
  .option('--tls-key <file>', 'its private key (STACKYARD_TLS_KEY)')
  .action(async (options) => (await import('./commands/serve.ts')).serve(options));

program
  .command('stop')
  .description('stop the server; guests keep running')
  .action(async () => (await import('./commands/stop.ts')).stop());

program
  .command('prune')
  .description('remove outdated images, unused packages and old logs')
  .option('--all', 'also remove what is not stale, if it can be built or downloaded again')
  .option('--dry-run', 'only say what would be removed')
  .addOption(json)
  .action(async (options) => (await import('./commands/prune.ts')).prune(options));

program
  .command('doctor')
  .description('check this host by booting a probe guest, and say what to fix')
  .action(async () => (await import('./commands/doctor.ts')).doctor());
