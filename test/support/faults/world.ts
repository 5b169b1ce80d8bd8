import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { EC2 } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { AWAITS_SIGNAL, BOX, oneInstance } from '../guest-templates.ts';
import { scratchStackyard, until } from '../stackyard.ts';
import { faultyEngine } from './faulty-engine.ts';

export const eventually = (check) => until(check, 120_000);

/** Lines of user data: one that counts its runs and serves the count from a service, and one that waits for `release`. */
export const SERVICE = `echo ran >> /srv/index.html
printf '[Service]\\nExecStart=python3 -m http.server -d /srv 80\\n[Install]\\nWantedBy=multi-user.target\\n' > /etc/systemd/system/web.service
systemctl enable --now web`;
export const PAUSE = 'touch /paused; until [ -e /released ]; do sleep 0.1; done';

/** One instance that runs these lines and signals. */
export const signalling = (lines, more = {}) =>
  oneInstance(`#!/bin/bash -e\n${lines}\ncfn-signal ${BOX}\n`, { ports: [80], ...AWAITS_SIGNAL, ...more });

export const page = async (url) => (await fetch(url, { signal: AbortSignal.timeout(5000) })).text();

/** A server whose container runtime can be made to fail. */
export async function faultWorld({ flags = [], variables = {} } = {}) {
  const engine = await faultyEngine();
  const yard = await scratchStackyard({ DOCKER_HOST: engine.address, ...variables }).serve(...flags);
  const [formation, ec2] = [new CloudFormation(yard.settings()), new EC2(yard.settings())];
  const world = {
    engine,
    yard,
    formation,
    ec2,
    up: (name, template, ...more) => yard.up(yard.write(`${name}.json`, template), ...more),
    why: async (name) => JSON.parse((await yard.cli(['why', name, '--json'])).stdout),

    /** The stack's newest instance. */
    async instance(name) {
      const Filters = [{ Name: 'tag:aws:cloudformation:stack-name', Values: [name] }];
      const { Reservations } = await ec2.describeInstances({ Filters });
      return Reservations.flatMap(({ Instances }) => Instances).at(-1);
    },
    /** Waits until the stack's newest instance is at `PAUSE`, and describes it. */
    paused: (name) =>
      eventually(async () => {
        const instance = await world.instance(name);
        expect(instance.State.Name).toBe('running');
        const wait = 'timeout 60 sh -c "until [ -e /paused ]; do sleep 0.1; done"';
        expect((await yard.sh(instance.InstanceId, wait)).code).toBe(0);
        return instance;
      }),
    release: ({ InstanceId }) => yard.sh(InstanceId, 'touch /released'),
    /** Tells one run of a container from the next. */
    async startOf(id) {
      const { Running, StartedAt } = (await engine.container(id).inspect()).State;
      expect(Running).toBe(true);
      return StartedAt;
    },

    /** Kills the server, does something in its absence, and starts another. */
    async withoutServer(meanwhile) {
      await yard.kill();
      await meanwhile();
      await yard.serve(...flags);
    },

    async dispose() {
      await yard.dispose();
      await engine.dispose();
    },
  };
  return world;
}
