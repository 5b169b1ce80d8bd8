// Stands in for the CloudWatch agent and awslogs in a guest.
// Usage: log-agent ctl ARGUMENT... | log-agent start|ship amazon-cloudwatch-agent|awslogs
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { messageOf } from '../lib/host-error.ts';
import { configurationOf, currentFiles } from './cloudwatch/configuration.ts';
import { control } from './cloudwatch/control.ts';
import { shellPatternOf } from './cloudwatch/log-files.ts';
import { awslogsPlan, cloudWatchPlan, type Plan } from './cloudwatch/plans.ts';
import { Shipment } from './cloudwatch/ship.ts';
import { warn } from './cloudwatch/warn.ts';
import { flushEvents } from './common/events.ts';
import { Failure } from './common/failure.ts';
import { writeStateFile } from './common/files.ts';
import { printError } from './common/program.ts';

const [command, ...args] = process.argv.slice(2);
const [agent] = args;
const folder = `/var/lib/stackyard/log-agents/${agent}`;

/** Reads the configuration, once for each start, and tells watch-logs what to watch. */
async function start(): Promise<void> {
  for (const name of ['plan', 'patterns']) rmSync(`${folder}/${name}`, { force: true });
  // Templates often start the CloudWatch agent before they configure it. It then ends quietly.
  if (agent !== 'awslogs' && currentFiles().size === 0) return;
  try {
    const plan = agent === 'awslogs' ? await awslogsPlan() : await cloudWatchPlan(configurationOf(currentFiles()));
    writeStateFile(`${folder}/plan`, JSON.stringify(plan));
    writeStateFile(`${folder}/patterns`, plan.files.map(({ pattern }) => `${shellPatternOf(pattern)}\n`).join(''));
  } catch (error) {
    warn(`The service ${agent} stopped as it started: ${messageOf(error)}`);
  }
}

async function main(): Promise<void> {
  if (command === 'ctl') return control(args);
  if (command === 'start') await start();
  if (!existsSync(`${folder}/plan`)) return;
  const plan = JSON.parse(readFileSync(`${folder}/plan`, 'utf8')) as Plan;
  if (!(await new Shipment(plan, `${folder}/state`).run())) process.exitCode = 1;
}

void main()
  .catch((error: unknown) => {
    printError(messageOf(error), error instanceof Failure ? error.hint : undefined);
    process.exitCode = 1;
  })
  .then(flushEvents);
