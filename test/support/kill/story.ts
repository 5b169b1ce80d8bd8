import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { expect } from 'vitest';
import { until } from '../stacks.ts';
import { childDesign, design, groupDesign } from './design.ts';
import { claimed, existing } from './inventory.ts';

const CREATED = ['CREATE_IN_PROGRESS', 'CREATE_COMPLETE'];
const UPDATED = ['UPDATE_IN_PROGRESS', 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS', 'UPDATE_COMPLETE'];
const ROLLED_BACK = [
  'UPDATE_IN_PROGRESS',
  'UPDATE_ROLLBACK_IN_PROGRESS',
  'UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS',
  'UPDATE_ROLLBACK_COMPLETE',
];

/** `STACKYARD_TEST_SEEDS=7` or `STACKYARD_TEST_SEEDS=1-50` stands in for a test's own seeds. */
export function seeds(usual) {
  const [first, last = first] = (process.env.STACKYARD_TEST_SEEDS ?? usual).split('-').map(Number);
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/**
 * Takes stacks through their lives, and kills the server at moments that the seed picks. `pace` gives, in milliseconds,
 * how long after a request a kill may come: about as long as the work takes. `inspect` adds checks between operations.
 */
export class KillStory {
  #draws = 0;

  constructor(aws, seed, { flags, pace, inspect = async (_stack) => {} }) {
    Object.assign(this, { aws, seed, flags, pace, inspect });
  }

  /** A create, an update, an update that rolls back, and a delete. */
  async life() {
    const stack = this.aws.stack();
    await this.#deploy(stack, 1, 'SUCCESS', CREATED);
    await this.#deploy(stack, 2, 'SUCCESS', UPDATED);
    const before = await existing(this.aws);
    await this.#deploy(stack, 3, 'FAILURE', ROLLED_BACK);
    expect(await existing(this.aws)).toEqual(before);
    expect(await this.aws.stored(await (await stack.child('Child')).physicalId('Changed'))).toBe('version 2');
    await this.#delete(stack);
  }

  async failedCreate() {
    const stack = this.aws.stack();
    await this.#deploy(stack, 1, 'FAILURE', ['CREATE_IN_PROGRESS', 'ROLLBACK_IN_PROGRESS', 'ROLLBACK_COMPLETE']);
    await this.#delete(stack);
  }

  /** A group's create, a rolling update, one that rolls back, and a delete. */
  async rollingUpdates() {
    const stack = this.aws.stack();
    const scaling = new AutoScaling(this.aws.yard.settings());
    const deploy = async (begin, template, statuses) => {
      const ClientRequestToken = randomUUID();
      await this.#killDuring(this.pace.deploy, () => stack[begin](template, { ClientRequestToken }));
      await this.#killDuring(this.pace.deploy, async () => {});
      await this.#expectEnd(stack, ClientRequestToken, statuses);
      const launches = (await scaling.describeScalingActivities({})).Activities.filter(({ Description }) =>
        Description.startsWith('Launching'),
      );
      const { AutoScalingInstances } = await scaling.describeAutoScalingInstances({});
      return { launches: launches.length, members: AutoScalingInstances };
    };
    const first = await deploy('beginCreate', groupDesign(1), CREATED);
    expect(first.launches).toBe(2);

    const rolled = await deploy('beginUpdate', groupDesign(2), UPDATED);
    const current = { LaunchConfigurationName: await stack.physicalId('Launch'), LifecycleState: 'InService' };
    expect(rolled).toMatchObject({ launches: 4, members: [current, current] });
    expect((await stack.events()).filter((line) => line.includes('Terminating instance(s)'))).toHaveLength(2);

    expect(await deploy('beginUpdate', groupDesign(3, { mute: true }), ROLLED_BACK)).toEqual({
      ...rolled,
      launches: 5,
    });
    await this.#delete(stack);
  }

  async #deploy(stack, version, verdict, statuses) {
    const template = design(version, await this.aws.nested(childDesign(version)));
    const options = { ClientRequestToken: randomUUID(), Capabilities: ['CAPABILITY_IAM'] };
    const begin = () => (version === 1 ? stack.beginCreate(template, options) : stack.beginUpdate(template, options));
    await this.#killDuring(this.pace.deploy, begin);
    const handle = `Handle${version}`;
    await until(async () => {
      const events = await stack.events();
      if (!events.some((line) => line.includes('_FAILED')))
        expect(events).toContain(`Wait${version} CREATE_IN_PROGRESS`);
    });
    expect((await stack.events()).filter((line) => line.includes('_FAILED'))).toEqual([]);

    // If either signal were lost, the stack would never end.
    const { pathname, search } = new URL(await stack.physicalId(handle));
    const signal = (UniqueId, Status) => () =>
      fetch(this.aws.yard.env.AWS_ENDPOINT_URL + pathname + search, {
        method: 'PUT',
        body: JSON.stringify({ UniqueId, Status }),
        // A `fetch` that the kill cuts off may never settle, as `untilClosed` explains.
        signal: AbortSignal.timeout(30_000),
      });
    await (this.#draw() < 0.5 ? this.#killDuring(10, signal('first', 'SUCCESS')) : signal('first', 'SUCCESS')());
    await this.#killDuring(this.pace.remove, signal('second', verdict));
    await this.#expectEnd(stack, options.ClientRequestToken, statuses);
  }

  async #delete(stack) {
    const ClientRequestToken = randomUUID();
    await this.#killDuring(this.pace.remove, () => stack.call('deleteStack', { ClientRequestToken }));
    await this.#expectEnd(stack, ClientRequestToken, ['DELETE_IN_PROGRESS', 'DELETE_COMPLETE']);
    expect(await claimed(this.aws)).toEqual([]);
  }

  /** The request is sent again only if it got no answer. */
  async #killDuring(longestMs, request) {
    const { yard } = this.aws;
    const answered = request().then(
      () => true,
      (error) => {
        if (error.$metadata?.httpStatusCode) throw error;
        return false;
      },
    );
    if (this.#draw() < 0.8) await answered;
    do {
      // Early moments are likelier, so that a fast machine is caught at work too.
      await sleep(this.#draw() ** 2 * longestMs);
      await yard.kill();
      await answered;
      const { code, stderr } = await yard.cli(['serve', '--detach', ...this.flags]);
      expect(code, stderr).toBe(0);
    } while (this.#draw() < 0.25);
    if (!(await answered)) await request();
  }

  async #expectEnd(stack, token, statuses) {
    await stack.settled();
    const events = (await stack.rawEvents()).filter((event) => event.ClientRequestToken === token);
    const own = events.filter((event) => event.PhysicalResourceId === stack.id);
    expect(
      own.map((event) => event.ResourceStatus),
      (await stack.events()).join('\n'),
    ).toEqual(statuses);
    const made = events.filter((event) => event.ResourceStatusReason === 'Resource creation Initiated');
    expect(new Set(made.map((event) => event.LogicalResourceId)).size).toBe(made.length);

    const resources = await claimed(this.aws);
    for (const [type, ids] of Object.entries(await existing(this.aws))) {
      const expected = resources.filter((each) => each.ResourceType === type).map((each) => each.PhysicalResourceId);
      expect(ids, type).toEqual(expect.arrayContaining(expected));
      expect(ids, type).toHaveLength(expected.length);
    }
    await this.inspect(stack);
  }

  /** From 0 up to 1. */
  #draw() {
    return (
      createHash('sha256')
        .update(`${this.seed}/${this.#draws++}`)
        .digest()
        .readUInt32BE() /
      2 ** 32
    );
  }
}
