// The program of the process that `Keeper` starts.
import { messageOf } from '../../lib/host-error.ts';
import { Serial } from '../../lib/serial.ts';
import { sharedServer } from '../connection/shared-server.ts';
import { describeCauses } from '../render/outcome.ts';
import { removeAbandonedServers, startThrowawayServer, type ThrowawayServer } from '../testing/throwaway-server.ts';
import type { Order, Reply } from './keeper.ts';
import { deleteIfThere, type StackPlace } from './stack.ts';

const orders = new Serial();
const stacks: StackPlace[] = [];
let throwaway: ThrowawayServer | undefined;

async function obey(order: Order): Promise<Reply> {
  if ('open' in order) {
    await removeAbandonedServers();
    throwaway = await startThrowawayServer(order.open);
    return { server: throwaway.client.server };
  }
  if ('deleteAtEnd' in order) stacks.push(order.deleteAtEnd);
  else await Promise.all([throwaway?.close([]), deleteStacks()]);
  return {};
}

/** Deletes the newest stack first, because it may import from the others. */
async function deleteStacks(): Promise<void> {
  const failures: string[] = [];
  for (const stack of stacks.toReversed()) {
    const causes = await deleteIfThere(sharedServer()!, stack).then(
      (ending) => ending?.succeeded === false && describeCauses(ending.outcome),
      messageOf,
    );
    if (causes) failures.push(`${stack.name} could not be deleted, and stays on the shared server.\n${causes}`);
  }
  if (failures.length > 0) throw new Error(failures.join('\n\n'));
}

function take(order: Order): void {
  void orders.run(async () => {
    const reply = await obey(order).catch((error: unknown): Reply => ({ failure: messageOf(error) }));
    // Nobody may be listening any more.
    await new Promise((sent) => process.send?.(reply, undefined, undefined, sent));
    if ('release' in order) process.exit();
  });
}

process.on('message', take);
for (const end of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(end, () => take({ release: true }));
