import { existsSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { Home } from '../../lib/home.ts';
import type { DeployRequest } from '../../protocol/control/control.ts';
import type { StackPlan } from '../../protocol/control/plan.ts';
import { runningServer } from '../connection/connect.ts';
import { type DeployFlags, readDeployRequest } from '../input/deploy-request.ts';
import { describeFindings } from '../render/findings.ts';
import { shortest } from '../render/outcome.ts';
import { describePlan } from '../render/plan.ts';

export async function plan(template: string, flags: DeployFlags & { json?: boolean }): Promise<void> {
  const request = await readDeployRequest(template, flags);
  const planned = await planOf(new Home(), request);
  console.log(flags.json ? JSON.stringify(planned, null, 2) : describePlan(planned));
  for (const error of describeFindings(planned.errors, request.texts, shortest)) console.error(`\n${error}`);
  process.exitCode = planned.errors.length > 0 ? 1 : 0;
}

async function planOf(home: Home, request: DeployRequest): Promise<StackPlan> {
  const client = await runningServer();
  if (client) return (await json(await client.send('POST', 'plan', {}, request))) as StackPlan;
  request.guests ??= home.readRememberedOptions().guests;
  if (existsSync(home.path('store.db')))
    return (await import('../../operations/plan/without-server.ts')).planWithoutServer(home, request);
  return (await import('../../check/plan/creation.ts')).planCreation(request);
}
