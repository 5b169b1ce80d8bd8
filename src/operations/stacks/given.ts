import type { PreparedGivens, Undo } from '../../aws/common/given.ts';
import { SERVICES, type Services } from '../../aws/services.ts';
import type { Engine } from '../../engine/engine.ts';
import type { GivenRequest } from '../../protocol/control/given.ts';

/** Makes what is missing of what a template expects in the account. A request that is refused changes nothing. */
export async function supplyGiven(
  { services, engine }: { services: Services; engine: Engine },
  request: GivenRequest,
): Promise<object> {
  const prepared: PreparedGivens[] = [];
  for (const { givens } of SERVICES) if (givens) prepared.push(await givens(request, services, engine));
  // Inside `change`, the routers of the affected VPCs follow the outcome, and never see a request that is half made.
  await services.ec2.change(request.region, () => {
    const undo: Undo = [];
    try {
      for (const each of prepared) each.make(undo);
    } catch (error) {
      for (const step of undo.reverse()) step();
      throw error;
    }
    for (const each of prepared) each.commit?.();
  });
  for (const each of prepared) await each.finish?.();
  await services.context.store.synced();
  return {};
}
