import { text } from 'node:stream/consumers';
import type { Compute } from '../../compute/compute.ts';
import type { GuestImage } from '../../compute/images/images.ts';
import { HostError, messageOf } from '../../lib/host-error.ts';
import { Serial } from '../../lib/serial.ts';
import { unlessAborted } from '../../lib/unless-aborted.ts';
import type { ServiceContext } from '../common/context.ts';
import type { Ec2 } from '../ec2/ec2.ts';
import type { Databases } from './databases.ts';
import type { Groups } from './groups.ts';
import type { Database } from './model.ts';
import { serverOptions } from './parameters.ts';

/** Where a database's image keeps the data. */
const DATA_FOLDER = '/srv/data';

type Booted = Database & Required<Pick<Database, 'server'>>;

/** The containers and volumes behind databases. For a database that is only a record, every method does nothing. */
export class Servers {
  private readonly turns = new Serial();
  private closed = false;

  constructor(
    private readonly context: ServiceContext,
    private readonly ec2: Ec2,
    private readonly databases: Databases,
    private readonly groups: Groups,
  ) {}

  /** From now on, a container that ends or is removed is made again on the same volume. */
  watch(): void {
    this.ec2.dependencies.compute?.machines.onHalted((id, halt) => {
      const database = this.databases.list().find(({ resourceId }) => resourceId === id);
      if (!database || this.closed) return;
      if (halt !== 'crashed' && halt !== 'filled-host') this.inBackground(database, this.configure(database));
      else if (database.status === 'available') this.databases.update(database, { status: 'failed' });
    });
  }

  /** Takes no more work. The databases' containers keep running. */
  close(): void {
    this.closed = true;
  }

  get isClosed(): boolean {
    return this.closed;
  }

  inBackground({ id }: { id: string }, work: Promise<unknown>): void {
    work.catch((error: unknown) => this.closed || this.context.log(`${id}: ${messageOf(error)}`));
  }

  /**
   * Starts the server with its port and parameters, or restarts it if they changed, and runs the statements. Those may
   * go on after an abort, which is therefore only for a database that will be deleted.
   */
  configure(database: Database, statements = '', abort = new AbortController().signal): Promise<void> {
    return this.inTurn(database, async (compute, current) => {
      if (current.status === 'deleting') return;
      await this.prepareVolume(compute, current);
      await this.startContainer(compute, current);
      abort.throwIfAborted();
      await this.administer(compute, current, statements, abort);
      if (this.databases.current(current)?.status === 'failed') this.databases.update(current, { status: 'available' });
    });
  }

  /** Copies the database's data into another volume, while its server stays up. */
  copyData(database: Database, volumeId: string): Promise<void> {
    return this.inTurn(database, async (compute, current) => {
      if (await compute.storage.lacksVolume(current.resourceId)) {
        this.inBackground(current, this.configure(current));
        await this.moveDataToVolume(compute, current);
      }
      await requireVolume(compute, current.resourceId, `the database ${current.id}`);
      await compute.storage.copy(current.resourceId, volumeId);
    });
  }

  /** Removes the container and leaves the volume. If a snapshot will take that over, the server is shut down first. */
  remove(database: Database): Promise<void> {
    return this.inTurn(database, async (compute, current) => {
      if (current.finalSnapshotId) {
        await compute.machines.stop(current.resourceId);
        await this.moveDataToVolume(compute, current);
      }
      await compute.machines.remove(current.resourceId);
    });
  }

  private async prepareVolume(compute: Compute, database: Booted): Promise<void> {
    const { id, resourceId, restoring, status } = database;
    if (restoring) {
      await requireVolume(compute, restoring.volumeId, `the snapshot ${restoring.snapshotId}`);
      await compute.storage.copy(restoring.volumeId, resourceId);
      this.databases.update(database, { restoring: undefined });
      return this.context.store.synced();
    }
    // If the move fails, the container that has the data goes on serving it.
    await this.moveDataToVolume(compute, database).catch((error: unknown) =>
      this.context.log(`${id} keeps its data in its container for now: ${messageOf(error)}`),
    );
    if (status === 'creating' || (await compute.storage.lacksVolume(resourceId))) return;
    if (await compute.storage.has(resourceId)) return;
    // A new container would get a new volume, and pass off an empty server as the database.
    this.databases.update(database, { status: 'failed' });
    throw lostVolume(`the database ${id}`);
  }

  /**
   * Databases of store format 1 have their data inside the container. This copies it to a volume and only then removes
   * the container, so it can be interrupted anywhere.
   */
  private async moveDataToVolume({ images, machines, storage }: Compute, database: Booted): Promise<void> {
    const { resourceId, server, status } = database;
    if (!(await storage.lacksVolume(resourceId))) return;
    if (status !== 'deleting') {
      // The copy does not keep the files' owner, which only today's image restores.
      this.databases.update(database, { server: { ...server, image: await images.database(server.system, () => {}) } });
      await this.context.store.synced();
    }
    await machines.stop(resourceId);
    await storage.copyFromGuest(resourceId, DATA_FOLDER);
    await machines.remove(resourceId);
  }

  private async startContainer({ machines, images }: Compute, database: Booted): Promise<void> {
    const { id, region, resourceId, vpcId, interfaceId, address, server } = database;
    const appliance = { guestId: resourceId, name: id, dnsName: address };
    await this.ec2.change(region, ({ interfaces }) => interfaces.update(interfaceId, { appliance }));
    const start = (image: GuestImage): Promise<void> =>
      machines.start({ instanceId: resourceId, vpcId, hostname: id, image, volumeFolder: DATA_FOLDER });
    // The image may have been pruned while no container used it.
    await start((this.databases.current(database)?.server ?? server).image).catch(async () =>
      start(await images.database(server.system, () => {})),
    );
  }

  private async administer(
    { machines }: Compute,
    database: Booted,
    statements: string,
    abort: AbortSignal,
  ): Promise<void> {
    const options = serverOptions(database.port, this.groups.parameterGroupOf(database));
    const shell = await machines.exec(database.resourceId, { command: ['/opt/stackyard/bin/administer', ...options] });
    shell.stdin.end(`${statements}\n`);
    shell.stdout.resume();
    const ended = Promise.all([text(shell.stderr), shell.exitCode]);
    const [complaint, exitCode] = await unlessAborted(ended, abort).finally(() => shell.detach());
    if (exitCode === 0) return;
    const log = complaint.trim() || (await machines.readConsole(database.resourceId, 1000));
    throw new Error(`The database's server could not be set up: ${log}`);
  }

  /** Runs after the database's earlier work, with a state that is on disk. */
  private inTurn(database: Database, task: (compute: Compute, current: Booted) => Promise<void>): Promise<void> {
    return this.turns.runFor(database.resourceId, async () => {
      // EC2 adopts the running servers, and restores their networks, first.
      await this.ec2.recovered;
      await this.context.store.synced();
      if (this.closed) throw new Error('The server is stopping.');
      const { compute } = this.ec2.dependencies;
      const current = this.databases.current(database);
      if (compute && current?.server) await task(compute, { ...current, server: current.server });
    });
  }
}

async function requireVolume({ storage }: Compute, volumeId: string, owner: string): Promise<void> {
  if (!(await storage.has(volumeId))) throw lostVolume(owner);
}

function lostVolume(owner: string): HostError {
  return new HostError(`The volume of ${owner} has been removed from the container runtime.`, 'Its data is gone.');
}
