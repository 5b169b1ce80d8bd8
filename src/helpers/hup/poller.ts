import { isEmpty, isSameValue, type Value } from '../../init/value.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { CloudFormation } from '../aws/cloudformation.ts';
import { describeResource, type ResourceDetail } from '../aws/resource.ts';
import { report, warnerFor } from '../common/events.ts';
import { log } from '../common/log.ts';
import { appliedMetadata, StateFile } from '../common/state.ts';
import { tailOf } from '../process/output.ts';
import { run } from '../process/run.ts';
import type { Hook, Trigger } from './hooks.ts';
import { triggerBetween, variableText, type Watch, watchOf } from './watch.ts';

// This file polls the resources that cfn-hup's hooks watch, and runs the hooks of those that changed.

/** Linux starts no program that has a longer variable. */
const MAX_VARIABLE_BYTES = 128 * 1024 - 1;

const lastSeen = new StateFile('/var/lib/cfn-hup/data/metadata_db.json');

export class Poller {
  readonly #hooks: { hook: Hook; watch: Watch }[];

  constructor(
    private readonly client: CloudFormation,
    private readonly stack: string,
    hooks: Hook[],
  ) {
    this.#hooks = hooks.map((hook) => ({ hook, watch: watchOf(hook) }));
  }

  /** Asks about each resource once, and runs the hooks whose values changed. Failures are only logged. */
  async poll(): Promise<void> {
    const details = new Map<string, Promise<ResourceDetail>>();
    for (const { hook, watch } of this.#hooks) {
      const detail = details.get(watch.resource) ?? describeResource(this.client, this.stack, watch.resource);
      details.set(watch.resource, detail);
      try {
        await check(hook, watch, await detail);
      } catch (error) {
        log.error(`Exception caught while running hook ${hook.name}: ${messageOf(error)}`);
      }
    }
  }
}

async function check(hook: Hook, watch: Watch, detail: ResourceDetail): Promise<void> {
  const { name, path } = hook;
  if (detail.status.endsWith('_IN_PROGRESS')) {
    return log.debug(`Skipping resource ${watch.resource} as it is in status ${detail.status}`);
  }
  const key = `${name}|${path}`;
  const current = watch.valueOf(detail);
  if (lastSeen.get(key) === undefined) lastSeen.set(key, baseline(hook, watch, detail));
  const old = lastSeen.get(key) ?? null;
  const trigger = firedBy(hook, old, current);
  if (trigger) {
    const reasons = {
      'post.add': 'Previous state not found',
      'post.update': 'Data has changed from previous state',
      'post.remove': `Path ${path} was removed`,
    };
    log.info(`${reasons[trigger]}; action for ${name} will be run`);
    if (!(await runAction(hook, watch, { OLD: old, NEW: current }))) return;
  } else {
    log.debug(`No change in path ${path} for hook ${name}`);
  }
  if (!isSameValue(old, current)) lastSeen.set(key, current);
}

function firedBy({ triggers }: Hook, old: Value, current: Value): Trigger | undefined {
  return triggers.find((trigger) => trigger === triggerBetween(old, current));
}

/** Returns what cfn-init applied if starting from nothing, as AWS's script does, would miss a change. */
function baseline(hook: Hook, watch: Watch, detail: ResourceDetail): Value {
  const current = watch.valueOf(detail);
  const metadata = appliedMetadata.get(detail.key);
  const applied = metadata instanceof Map ? (watch.select?.(metadata) ?? null) : null;
  if (firedBy(hook, null, current) || !firedBy(hook, applied, current)) return null;
  warnerFor(undefined, watch.resource).tolerate(
    `Hook ${hook.name} saw this change only by comparing with what cfn-init applied. ` +
      "AWS's cfn-hup misses an update that comes before its first poll of the finished resource.",
    'hup-early-update',
  );
  return applied;
}

async function runAction({ name, action, runas }: Hook, watch: Watch, values: Record<string, Value>): Promise<boolean> {
  const { tolerate } = warnerFor(undefined, watch.resource);
  const env = { ...process.env };
  for (const [age, value] of Object.entries(values).filter(([, item]) => !isEmpty(item))) {
    const [variable, text] = [`CFN_${age}_${watch.variable}`, variableText(value)];
    if (Buffer.byteLength(`${variable}=${text}`) <= MAX_VARIABLE_BYTES) env[variable] = text;
    else
      tolerate(
        `${variable} is over 128 KiB and is left out. AWS's cfn-hup cannot start hook ${name} at all.`,
        'hup-large-variable',
      );
  }
  log.info(`Running action for ${name}`);
  const { status, output, unportable } = await run(runas ? ['su', runas, '-c', action] : action, { env });
  for (const problem of unportable) tolerate(`Hook ${name}: ${problem.message}`, problem.name);
  if (status === 0) {
    log.debug(`Action for ${name} output: ${output}`);
    return true;
  }
  log.warning(`Action for ${name} exited with ${status}; will retry on next iteration\n${tailOf(output)}`.trimEnd());
  const message = `The action of cfn-hup's hook ${name} exited with ${status}, and runs again at the next poll.`;
  report({ kind: 'warning', message, lenient: false, resource: watch.resource });
  return false;
}
