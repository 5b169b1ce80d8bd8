import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import aws4 from 'aws4';

export const inCheckout = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
export const KEYS = { accessKeyId: 'benchmark', secretAccessKey: crypto.randomUUID() };

/** A home of its own, and the command line that uses it. */
export function scratchHome() {
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-bench-'));
  const env = {
    ...process.env,
    STACKYARD_HOME: join(folder, 'home'),
    STACKYARD_PORT: '0',
    STACKYARD_EGRESS: 'packages',
    STACKYARD_ACCESS_KEY_ID: KEYS.accessKeyId,
    STACKYARD_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
  };
  const cli = async (...args) => (await promisify(execFile)(inCheckout('bin/stackyard'), args, { env })).stdout;
  return {
    folder,
    env,
    cli,
    async serve(...flags) {
      await cli('serve', '--detach', ...flags);
      return Number(new URL(JSON.parse(await cli('env', '--json')).AWS_ENDPOINT_URL).port);
    },
    async dispose() {
      await cli('stop');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** A CloudFormation call with as little client as there can be, so that the server is what is measured. */
export async function call(port, Action, input = {}) {
  const body = new URLSearchParams({ Action, Version: '2010-05-15', ...input }).toString();
  const signed = aws4.sign({ host: `127.0.0.1:${port}`, service: 'cloudformation', region: 'us-east-1', body }, KEYS);
  const response = await new Promise((resolve, reject) => {
    request({ ...signed, host: '127.0.0.1', port }, resolve)
      .on('error', reject)
      .end(body);
  });
  const answer = await text(response);
  if (response.statusCode !== 200) throw new Error(`${Action}: ${answer}`);
  return answer;
}

/** Resolves when DescribeStacks says that the new stack is complete. */
export async function createStack(port, StackName, TemplateBody, pollMs = 0) {
  await call(port, 'CreateStack', { StackName, TemplateBody, 'Capabilities.member.1': 'CAPABILITY_IAM' });
  for (;;) {
    const status = /<StackStatus>(\w+)</.exec(await call(port, 'DescribeStacks', { StackName }))[1];
    if (status === 'CREATE_COMPLETE') return;
    if (status !== 'CREATE_IN_PROGRESS') throw new Error(`${StackName} is in ${status}.`);
    if (pollMs) await setTimeout(pollMs);
  }
}
