import { quote } from '../../../bootstrap/shell/words.ts';
import { NO_STACK } from '../../../store/redactor.ts';
import type { Instance } from '../../ec2/ec2.ts';
import { deliverLog } from '../../lambda/function-log.ts';
import type { Services } from '../../services.ts';
import { runInGuest } from './guest.ts';
import { presignedUrl, sessionOfInstance } from './instance-role.ts';
import { askAgent, hostOf } from './managed.ts';
import type { Command, StepRun } from './model.ts';

// This file sends a step's output to S3 and to Logs. As on AWS, a failure to do so fails nothing, so it gives a warning.

const STREAMS = ['stdout', 'stderr'] as const;
const UPLOAD_MS = 300_000;
const LONGEST_EVENT = 50_000;
const UPLOAD = `cd "$1" && eval "$(cat)"`;

export function outputKeyOf({ id, output }: Command, instanceId: string, { name, action }: StepRun): string {
  const step = name === action ? `0.${action}` : name;
  return [output.s3?.prefix.replace(/\/$/, ''), id, instanceId, action.replace(':', ''), step.replace(':', '')]
    .filter(Boolean)
    .join('/');
}

export async function deliverOutput(
  services: Services,
  instance: Instance,
  command: Command,
  step: StepRun,
  folder: string,
): Promise<void> {
  if (!step.stdout && !step.stderr) return;
  const problems = await Promise.all([
    upload(services, instance, command, step, folder),
    log(services, instance, command, step),
  ]);
  for (const problem of problems.flatMap((each) => each ?? [])) {
    const message = `The output of ${command.documentName} did not reach ${problem}`;
    services.guestReports.add(instance, { kind: 'warning', lenient: false, message });
  }
}

async function upload(
  services: Services,
  instance: Instance,
  command: Command,
  step: StepRun,
  folder: string,
): Promise<string | undefined> {
  const bucket = command.output.s3?.bucket;
  if (bucket === undefined) return undefined;
  const puts = STREAMS.filter((stream) => step[stream]).map((stream) => {
    const url = presignedUrl(services, instance, 'PUT', bucket, `${outputKeyOf(command, instance.id, step)}/${stream}`);
    return `{ [[ ! -s ${stream} ]] || curl --fail --silent --show-error --connect-timeout 5 -T ${stream} ${quote(url)} 2>&1; }`;
  });
  const request = { script: UPLOAD, args: [folder], input: puts.join(' && ') };
  const answer = await runInGuest(services, instance.id, request, AbortSignal.timeout(UPLOAD_MS));
  if (!answer?.stdout.startsWith('curl:')) return undefined;
  if (!services.s3.hasBucket(bucket)) return `the bucket ${bucket}, which does not exist.`;
  return `the bucket ${bucket}. ${answer.stdout.includes('403') ? "The instance's role needs s3:PutObject there." : 'The instance has no way to S3.'}`;
}

async function log(
  services: Services,
  instance: Instance,
  command: Command,
  step: StepRun,
): Promise<string | undefined> {
  const { logGroup } = command.output;
  const session = sessionOfInstance(services, instance);
  if (logGroup === undefined || !session) return undefined;
  const { region, id, stackId = NO_STACK } = instance;
  const [connection] = (await askAgent(services, id, [[hostOf('logs', region)]]))?.connections ?? [];
  const drops =
    connection?.isOpen === false ? await services.ec2.dependencies.compute?.networks.drops(instance.vpcId) : [];
  if (drops?.some(({ from, to }) => from === instance.privateAddress && to === connection?.address)) {
    return `the log group ${logGroup}. The instance has no way to ${connection?.host}.`;
  }
  for (const stream of STREAMS.filter((each) => step[each])) {
    const parts =
      services.redactor.redact(stackId, step[stream]).match(new RegExp(`[^]{1,${LONGEST_EVENT}}`, 'gu')) ?? [];
    const events = parts.map((message) => ({ message, timestamp: Date.now() }));
    const logStream = [command.id, id, step.name.replace(/[:*]/g, '-'), stream].join('/');
    const denied = deliverLog(services, { region, session, stackIds: [stackId] }, { logGroup, logStream }, events);
    if (denied) return `the log group ${logGroup}. The instance's role needs ${denied}.`;
  }
  return undefined;
}
