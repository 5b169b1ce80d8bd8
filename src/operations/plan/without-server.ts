import { existsSync } from 'node:fs';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { IdentityStore } from '../../aws/common/home-identity.ts';
import { engineEnvironment } from '../../aws/engine-environment.ts';
import { createServices } from '../../aws/services.ts';
import { Egress } from '../../egress/egress.ts';
import { Clock } from '../../engine/clock.ts';
import { Engine } from '../../engine/engine.ts';
import type { Home } from '../../lib/home.ts';
import type { DeployRequest } from '../../protocol/control/control.ts';
import type { StackPlan } from '../../protocol/control/plan.ts';
import { Store } from '../../store/store.ts';
import { plan } from './plan.ts';

/** Plans against a copy of a stopped server's store. Starting the server would resume its operations. */
export async function planWithoutServer(home: Home, request: DeployRequest): Promise<StackPlan> {
  const folder = await mkdtemp(join(tmpdir(), 'stackyard-plan-'));
  try {
    for (const name of ['store.db', 'store.db-wal'])
      if (existsSync(home.path(name))) await cp(home.path(name), join(folder, name));
    const store = new Store(join(folder, 'store.db'));
    const log = (): void => {};
    const context = { ...new IdentityStore(store).load({}), store, dataFolder: home.path('data'), log };
    const services = createServices(context, { compute: undefined, imageOverrides: new Map() });
    const egress = new Egress({ mode: 'none', mirrors: [], cacheFolder: folder, log, packageSources: async () => [] });
    const engine = new Engine(engineEnvironment(services, egress, new Clock(store), { boot: false }));

    return await plan({ home, services, engine }, request).finally(() => store.close());
  } finally {
    await rm(folder, { recursive: true });
  }
}
