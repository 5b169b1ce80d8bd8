// 200 create-and-delete cycles with guests, after which the server must hold no more than after its warm-up.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { openCensus } from './support/census.mjs';
import { SLOW_POLL_MS } from './support/guest-stacks.mjs';
import { inLanes, scaled, timed } from './support/measure.mjs';
import { withProbedServer } from './support/probed-server.mjs';
import { ending, inventory, parametersOf } from './support/sdk.mjs';

const CYCLES = scaled(200);
const WARM_UP = scaled(30);
const AT_ONCE = 3;
const OWN_VPC_EVERY = 4;
/** For idle connections to close. */
const SETTLING_MS = 10_000;
const LONGEST_HELPER_MS = 330_000;
const TemplateBody = readFileSync(new URL('support/cycle.yaml', import.meta.url), 'utf8');

/** The member of a sample, the name of its row, the most that it may grow by, and its unit. */
const ROWS = [
  ['heapMiB', `The server's heap after ${CYCLES} cycles, against after ${WARM_UP} to warm up`, 1.1, 'MiB'],
  ['residentMiB', 'Its resident memory', 1.2, 'MiB'],
  ['descriptors', 'Its descriptors', 1],
  ['listeners', 'Its listening sockets', 1],
  ['containers', 'Containers', 1],
  ['volumes', 'Volumes', 1],
  ['processes', 'Processes on the host', 1],
  ['serviceMiB', "The Podman service's memory", 1.2, 'MiB'],
  ['serviceEventLogs', 'Its descriptors of its event log'],
  ['serviceDescriptors', 'Its other descriptors', 1],
  ['routerMiB', "The lasting router's memory", 1.2, 'MiB'],
  ['routerDescriptors', 'Its descriptors', 1],
  ['routerLinks', 'Its links and routes', 1],
  ['routerRules', 'Its lines of nftables rules', 1],
];

async function deploy(aws, StackName, OwnVpc) {
  await aws.cfn.createStack({ StackName, TemplateBody, Parameters: parametersOf({ Page: StackName, OwnVpc }) });
  const stack = await ending(aws, StackName, 'CREATE_COMPLETE', SLOW_POLL_MS);
  assert.equal(await (await fetch(stack.outputs.Url)).text(), StackName);
  return stack;
}

async function remove(aws, { StackId }) {
  await aws.cfn.deleteStack({ StackName: StackId });
  await ending(aws, StackId, 'DELETE_COMPLETE', SLOW_POLL_MS);
}

async function measure(server, census) {
  const { aws, usage, homeMiB } = server;
  const atRest = await inventory(aws);
  let begun = 0;

  async function sampleAfter(cycles) {
    const last = begun + cycles;
    const ms = await timed(() =>
      inLanes(AT_ONCE, async (_, failed) => {
        while (begun < last && !failed.aborted) {
          await remove(aws, await deploy(aws, `cycle${++begun}`, begun % OWN_VPC_EVERY === 0));
        }
      }),
    );
    assert.deepEqual(await inventory(aws), atRest);
    aws.close();
    await setTimeout(SETTLING_MS);
    return { ms, ...(await usage({ collect: true })), ...(await census.take()), homeMiB: homeMiB() };
  }

  const early = await sampleAfter(WARM_UP);
  // The warm-up's helpers are the ones to watch, because their time runs out during the cycles.
  const [helpers, deadline] = [census.spentHelpers(), Date.now() + LONGEST_HELPER_MS];
  const lingering = () => census.spentHelpers().filter((pid) => helpers.includes(pid)).length;
  const late = await sampleAfter(CYCLES);
  while (lingering() > 0 && Date.now() < deadline) await setTimeout(1000);
  return [
    ...ROWS.filter(([key]) => late[key] !== undefined).map(([key, name, target, unit]) => {
      return { name, ours: late[key], baseline: early[key], unit, target };
    }),
    {
      name: `Podman's exec helpers that outlast their time, of ${helpers.length}`,
      ours: lingering(),
      baseline: 0,
      target: 1,
    },
    { name: `A cycle, ${AT_ONCE} at once`, ours: late.ms / CYCLES, baseline: early.ms / WARM_UP, unit: 'ms' },
    {
      name: "A cycle's history and logs in the home",
      ours: ((late.homeMiB - early.homeMiB) * 1024) / CYCLES,
      unit: 'KiB',
    },
  ];
}

export default function benchCycles() {
  return withProbedServer([], async (server) => {
    const { aws } = server;
    let census;
    try {
      const lasting = await deploy(aws, 'lasting', false);
      census = await openCensus(server, lasting.outputs.Instance);
      return await measure(server, census);
    } finally {
      await census?.close();
      for (const stack of (await aws.cfn.describeStacks({})).Stacks) await remove(aws, stack);
    }
  });
}
