import { IdentityStore } from '../../aws/common/home-identity.ts';
import { createServices } from '../../aws/services.ts';
import type { ContainerCompute } from '../../compute/container-compute.ts';
import { StackStore } from '../../engine/state/stack-store.ts';
import type { Home } from '../../lib/home.ts';
import { messageOf } from '../../lib/host-error.ts';
import { textResponse } from '../../lib/node-http.ts';
import type { InstanceLogs, ServerOptions } from '../../protocol/control/control.ts';
import { type Masker, NO_STACK, Redactor } from '../../store/redactor.ts';
import { Store } from '../../store/store.ts';

/** The logs of a throwaway home's instances and functions, which have not been masked yet. */
export interface ThrowawayLogs {
  instances: { id: string; logicalId: string; logs: InstanceLogs['logs'] }[];
  /** Masks the secrets of all its stacks. */
  mask: Masker;
}

/**
 * Removes every container and volume of a home whose server has ended, however it ended and whatever its stacks retain or
 * protect. `secrets` are masked as well as the stacks' own.
 */
export async function clearThrowawayHome(
  home: Home,
  { boot }: Pick<ServerOptions, 'boot'>,
  secrets: string[],
): Promise<ThrowawayLogs> {
  const store = new Store(home.path('store.db'));
  try {
    const identities = new IdentityStore(store);
    identities.claim(home.folder, () => {});
    const identity = identities.load({});
    const compute = boot ? await reachContainers(home, identity.serverId) : undefined;
    try {
      const context = { ...identity, store, dataFolder: home.path('data'), log: () => {} };
      const { ec2, lambda } = createServices(context, { compute, imageOverrides: new Map() });
      const { instances } = ec2;
      const stacks = [...new StackStore(store).history()];
      const found = await Promise.all(
        stacks
          .flatMap(({ id }) => instances.ofStack(id))
          .map(async ({ id, logicalId = id }) => {
            const logs = await instances
              .logs(id)
              .catch((error: unknown) => [{ name: 'unread', text: messageOf(error) }]);
            return { id, logicalId, logs };
          }),
      );
      const invoked = lambda.invocations.list().map((each) => ({
        id: each.functionArn.split(':').at(-1)!,
        logicalId: each.owner?.logicalId ?? 'function',
        logs: [{ name: `${each.startedAt}-${each.requestId}`, text: lambda.invocations.logOf(each) }],
      }));
      await compute?.removeAll();

      const redactor = new Redactor(store);
      for (const secret of secrets) redactor.remember(NO_STACK, secret);
      return { instances: [...found, ...invoked], mask: redactor.maskerForAll(redactor.rootIds()) };
    } finally {
      await compute?.close();
    }
  } finally {
    await store.close();
  }
}

async function reachContainers(home: Home, serverId: string): Promise<ContainerCompute> {
  const { openCompute } = await import('../../compute/container-compute.ts');
  return openCompute({
    serverId,
    homeFolder: home.folder,
    cacheFolder: home.cacheFolder,
    egress: 'none',
    log: () => {},
    handleGuestRequest: async () => textResponse(503, 'The server has stopped.'),
    answersHost: () => false,
  });
}
