// The engine and the store, with no guests, beside moto. Needs `moto_server` on the PATH, or micromamba to install it.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { inTurns, timed } from './support/measure.mjs';
import { call, createStack, inCheckout, scratchHome } from './support/server.mjs';

const ROUNDS = 5;

function findMoto() {
  if (spawnSync('sh', ['-c', 'command -v moto_server']).status === 0) return 'moto_server';
  const prefix = inCheckout('node_modules/.cache/moto');
  const packages = ['moto', 'flask', 'flask-cors'];
  if (!existsSync(prefix))
    execFileSync('micromamba', ['create', '-qy', '-p', prefix, '-c', 'conda-forge', ...packages]);
  return `${prefix}/bin/moto_server`;
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts a server, and says how long it took to answer. */
async function launch(program, args, env) {
  const port = await freePort();
  const start = performance.now();
  const child = spawn(program, [...args, '--port', port], {
    env: { ...env, AWS_EC2_METADATA_DISABLED: 'true' },
    stdio: 'ignore',
  });
  const ended = once(child, 'exit');
  const answers = () =>
    call(port, 'DescribeStacks', { StackName: 'absent' }).catch((error) => error.message.includes('does not exist'));
  while (!(await answers())) {
    if (child.exitCode !== null) throw new Error(`${program} ended as it started.`);
    await setTimeout(5);
  }
  return {
    port,
    launchMs: performance.now() - start,
    residentMiB: () => Number(execFileSync('ps', ['-o', 'rss=', '-p', child.pid])) / 1024,
    stop: () => child.kill() && ended,
  };
}

async function using(starting, work) {
  const server = await starting;
  try {
    return await work(server);
  } finally {
    await server.stop();
  }
}

function parameterStack(name, count) {
  const entry = (index) => [
    `P${index}`,
    { Type: 'AWS::SSM::Parameter', Properties: { Name: `${name}${index}`, Type: 'String', Value: 'v' } },
  ];
  return JSON.stringify({ Resources: Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index))) });
}

const launchOurs = (home) => launch(inCheckout('bin/stackyard'), ['serve', '--no-boot'], home.env);

async function besideMoto(home) {
  const moto = findMoto();
  const launchMoto = () => launch(moto, ['--host', '127.0.0.1'], process.env);
  const launches = await inTurns(ROUNDS, {
    ours: () => using(launchOurs(home), ({ launchMs }) => launchMs),
    baseline: () => using(launchMoto(), ({ launchMs }) => launchMs),
  });
  return using(launchOurs(home), (ours) =>
    using(launchMoto(), async (theirs) => {
      await setTimeout(2000);
      const memory = { ours: ours.residentMiB(), baseline: theirs.residentMiB() };
      const create = (server, round) =>
        timed(() => createStack(server.port, `s${round}`, parameterStack(`${round}p`, 500)));
      const creates = await inTurns(ROUNDS, {
        ours: (round) => create(ours, round),
        baseline: (round) => create(theirs, round),
      });
      return [
        { name: '500 SSM parameters, against moto', ...creates, unit: 'ms', target: 1 },
        { name: 'Launch to first answer, against moto', ...launches, unit: 'ms', target: 0.4 },
        { name: 'Idle memory, against moto', ...memory, unit: 'MiB', target: 0.5 },
      ];
    }),
  );
}

async function withManyStacks(many, few) {
  const fill = (home, count) =>
    using(launchOurs(home), async ({ port }) => {
      for (let index = 0; index < count; index++) await createStack(port, `s${index}`, parameterStack(`${index}p`, 3));
    });
  await Promise.all([fill(many, 2000), fill(few, 200)]);
  const launches = await inTurns(ROUNDS, {
    ours: () => using(launchOurs(many), ({ launchMs }) => launchMs),
    baseline: () => using(launchOurs(few), ({ launchMs }) => launchMs),
  });
  const describe = ({ port }, round) => timed(() => call(port, 'DescribeStacks', { StackName: `s${round % 200}` }));
  const reads = await using(launchOurs(many), (large) =>
    using(launchOurs(few), (small) =>
      inTurns(500, { ours: (round) => describe(large, round), baseline: (round) => describe(small, round) }),
    ),
  );
  return [
    { name: 'Launch with 2,000 stacks, against 200', ...launches, unit: 'ms', target: 1.5 },
    { name: 'DescribeStacks with 2,000 stacks, against 200', ...reads, unit: 'ms', target: 1.5 },
  ];
}

export default async function benchEngine() {
  const homes = [scratchHome(), scratchHome(), scratchHome()];
  try {
    return [...(await besideMoto(homes[0])), ...(await withManyStacks(homes[1], homes[2]))];
  } finally {
    for (const home of homes) await home.dispose();
  }
}
