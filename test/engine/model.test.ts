import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cancelUpdate, continueUpdateRollback, rollBackStack } from '../../src/engine/actions/roll-back.ts';
import { thing, World } from './world.ts';

const { MODEL_RUNS = '40', MODEL_SEED = '1' } = process.env;

// A design lists resources in an order of dependency. Each reads those before it that `uses` picks, or else the
// stack's parameter: in its value or, with `inName`, in its name, so that replacements cascade.
const designs = (depth) =>
  fc
    .shuffledSubarray(['A', 'B', 'C', ...(depth > 0 ? ['Left', 'Right'] : [])], { minLength: 1 })
    .chain((ids) => fc.tuple(...ids.map((id) => resources(id, depth))));
const resources = (id, depth) =>
  fc.record({
    id: fc.constant(id),
    name: fc.constantFrom('n', 'n', 'm'),
    value: fc.constantFrom('v', 'w'),
    uses: fc.nat(3),
    inName: fc.boolean(),
    child: id.length > 1 ? designs(depth - 1) : fc.constant(undefined),
  });

const troubles = fc.record({
  /** Handler calls that fail, by their number in the step. */
  failures: fc.array(fc.tuple(fc.nat(14), fc.constantFrom('before', 'after')), { maxLength: 2 }),
  delays: fc.array(fc.nat(3), { minLength: 1, maxLength: 5 }),
  kills: fc.array(fc.nat(40), { maxLength: 4 }),
  interruptAt: fc.option(fc.nat(25), { freq: 2 }),
});
const steps = fc.record({ design: designs(2), troubles, keep: fc.boolean(), giveUp: fc.boolean() });

const sourceOf = (design, index) => design[design[index].uses < index ? design[index].uses : -1];

function templateOf(world, design) {
  const read = (source) => (source ? `\${${source.id}${source.child ? '.Outputs.Out' : ''}}` : '${In}');
  const entries = design.map(({ id, name, value, inName, child }, index) => {
    const input = read(sourceOf(design, index));
    if (!child) {
      return [
        id,
        inName ? thing({ 'Fn::Sub': `${name} ${input}` }, value) : thing(name, { 'Fn::Sub': `${value} ${input}` }),
      ];
    }
    const Properties = { TemplateURL: world.host(templateOf(world, child)), Parameters: { In: { 'Fn::Sub': input } } };
    return [id, { Type: 'AWS::CloudFormation::Stack', Properties }];
  });
  return {
    Parameters: { In: { Type: 'String', Default: 'top' } },
    Resources: Object.fromEntries(entries),
    Outputs: { Out: { Value: { 'Fn::Sub': read(design.at(-1)) } } },
  };
}

/** What the world must hold if the stack really is this design, under the physical ids that it reports. */
function expectedThings(world, design, stackId = world.id, input = 'top', things = new Map()) {
  const values = new Map();
  expect(
    world.engine.resources
      .list(stackId)
      .map(({ logicalId }) => logicalId)
      .sort(),
  ).toEqual(design.map(({ id }) => id).sort());
  for (const [index, { id, name, value, inName, child }] of design.entries()) {
    const { physicalId, status } = world.record(id, stackId);
    expect(status).toMatch(/^(CREATE|UPDATE)_COMPLETE$/);
    const used = values.get(sourceOf(design, index)) ?? input;
    if (child) expectedThings(world, child, physicalId, used, things);
    else
      things.set(physicalId, (inName ? thing(`${name} ${used}`, value) : thing(name, `${value} ${used}`)).Properties);
    values.set(design[index], child ? world.engine.stacks.get(physicalId).outputs[0].value : physicalId);
  }
  expect(world.engine.stacks.get(stackId).outputs[0].value).toBe(values.get(design.at(-1)));
  return things;
}

class Story {
  world = new World();
  /** Things whose deletion failed, or which a nested stack whose deletion failed may hold. A cleanup lets them go. */
  letGo = false;
  /** The design last deployed in full, and the ids of its things. */
  stable;

  async run({ failures, delays, kills, interruptAt }, interrupt = async () => {}) {
    const { world } = this;
    const fates = new Map();
    world.fate = (action, { token }) => {
      const number = fates.size;
      const fails = failures.find(([at]) => at === number)?.[1];
      if (!fates.has(token)) fates.set(token, { turns: delays[number % delays.length], fails });
      if (action === 'delete' && fates.get(token).fails) this.letGo = true;
      return fates.get(token);
    };
    const status = await world.settle(async (turn) => {
      if (turn === interruptAt) await interrupt();
      if (kills.includes(turn)) world.kill();
    });
    world.fate = () => ({});
    return status;
  }

  /** A failure that cannot pass is repaired, so that every story can go on. */
  async step({ design, troubles, keep, giveUp }) {
    const { world } = this;
    const template = templateOf(world, design);
    let status;
    if (!world.id || world.stack.status === 'DELETE_COMPLETE') {
      await world.create(template, { onFailure: keep ? 'DO_NOTHING' : 'ROLLBACK' });
      status = await this.run(troubles, () => giveUp && world.delete());
    } else {
      const disableRollback = keep || world.stack.status.endsWith('_FAILED');
      const refusal = await world.update(template, { disableRollback }).catch(({ message }) => message);
      if (refusal) {
        expect(refusal).toBe('No updates are to be performed.');
        return this.expectWorld(design);
      }
      status = await this.run(troubles, async () => {
        if (world.stack.status === 'UPDATE_IN_PROGRESS') await world.ask(cancelUpdate);
      });
    }
    if (status === 'CREATE_FAILED' || status === 'UPDATE_FAILED') {
      if (!giveUp) return;
      await world.ask(rollBackStack, {});
      status = await this.run(troubles);
    }
    if (status === 'UPDATE_ROLLBACK_FAILED') {
      await world.ask(continueUpdateRollback, {});
      status = await this.run({ ...troubles, failures: [] });
    }
    if (status === 'UPDATE_ROLLBACK_COMPLETE') {
      expect([...this.expectWorld(this.stable.design).keys()]).toEqual(this.stable.ids);
    } else if (status === 'CREATE_COMPLETE' || status === 'UPDATE_COMPLETE') {
      this.stable = { design, ids: [...this.expectWorld(design).keys()] };
    } else {
      expect(status).toMatch(/^(ROLLBACK|DELETE)_(COMPLETE|FAILED)$/);
      if (status.endsWith('COMPLETE')) this.expectThings(new Map());
      await this.end(troubles);
    }
  }

  async end(troubles) {
    await this.world.delete();
    if ((await this.run(troubles)) === 'DELETE_FAILED') return this.end({ ...troubles, failures: [] });
    expect(this.world.stack.status).toBe('DELETE_COMPLETE');
    this.expectThings(new Map());
    expect(this.world.engine.resources.retired(this.world.id)).toEqual([]);
  }

  expectWorld(design) {
    const expected = expectedThings(this.world, design);
    this.expectThings(expected);
    return expected;
  }

  expectThings(expected) {
    const { things, engine, logged } = this.world;
    if (this.letGo) for (const id of things.keys()) if (!expected.has(id)) things.delete(id);
    expect(things).toEqual(expected);
    if (!this.letGo) expect(engine.stacks.busy()).toEqual([]);
    expect(logged).toEqual([]);
  }
}

test('whatever fails, is cancelled or is killed, the world matches the status and nothing leaks', {
  timeout: 0,
}, async () => {
  const property = fc.asyncProperty(fc.array(steps, { minLength: 2, maxLength: 5 }), troubles, async (all, last) => {
    const story = new Story();
    for (const step of all) await story.step(step);
    await story.end(last);
    await story.world.dispose();
  });
  await fc.assert(property, { numRuns: Number(MODEL_RUNS), seed: Number(MODEL_SEED), endOnFailure: true });
});
