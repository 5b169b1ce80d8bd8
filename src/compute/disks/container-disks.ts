import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Container, Volume } from 'dockerode';
import { HostError } from '../../lib/host-error.ts';
import { Serial } from '../../lib/serial.ts';
import { ARCHIVE_SUFFIX, type AttachedDisks, DISK_LIST_FILE, diskFileOf } from '../../protocol/disks.ts';
import { BAKED_DISK, DISKS_FOLDER, DISKS_VOLUME, MACHINE_PROGRAM } from '../../protocol/machine.ts';
import type { Containers } from '../containers.ts';
import { execIn } from '../docker/exec.ts';
import { writeFile } from '../docker/files.ts';
import { withHelper } from '../docker/helper-container.ts';
import { discard, unlessAbsent } from '../docker/not-found.ts';
import type { Disks } from './disks.ts';

/** The id of the container that works on the disks, by which `ContainerStorage.removeAll` also knows it. */
const WORKER = `${DISKS_VOLUME}-copy`;
const OWN_WORDS = 'Stackyard: ';

/** Has the guest write out its caches, and stops QEMU until the script's input ends, as it does when the server dies. */
const PAUSE = `timeout 60 ${MACHINE_PROGRAM.join(' ')} exec sync </dev/null >&2
qemu=$(pidof qemu-system-x86_64 qemu-system-aarch64); kill -STOP $qemu; echo; cat; kill -CONT $qemu`;
/** Adds the suffix to both paths if the first is a container's root that is still an archive. */
const IN_ITS_FORM = `[ ! -e "$1${ARCHIVE_SUFFIX}" ] || set -- "$1${ARCHIVE_SUFFIX}" "$2${ARCHIVE_SUFFIX}"`;
/** A copy takes its name only once it is whole. */
const copyBy = (command: string): string =>
  `${IN_ITS_FORM}; [ -e "$1" ] || exit 0; trap 'rm -f "$2.part"' EXIT; ${command} "$1" "$2.part" && sync "$2.part" && mv "$2.part" "$2"`;

interface WorkOptions {
  writers?: string[];
  after?: (printed: string) => Promise<unknown>;
}

/** Disks as files in one volume of the runtime, which every machine's container mounts, since none can gain a mount. */
export class ContainerDisks implements Disks {
  readonly #attached = new Map<string, AttachedDisks>();
  readonly #turns = new Serial();

  constructor(
    private readonly containers: Containers,
    /** Any image that has coreutils. */
    private readonly image: () => Promise<string>,
  ) {}

  async list(blank: string[]): Promise<string[]> {
    if (blank.length === 0 && !(await unlessAbsent(this.#volume.inspect()))) return [];
    const script = `umask 077; for file; do [ -e "$file${ARCHIVE_SUFFIX}" ] || : >>"$file"; done; ls -1 ${DISKS_FOLDER}`;
    const paths = blank.map((id) => diskFileOf(id).path);
    const after = async (printed: string): Promise<string[]> => printed.split(/\s+/);
    const names = (await this.#work(await this.image(), script, paths, { after })) as string[];
    return names.flatMap((name) => {
      const [id = ''] = name.split('.');
      const { path } = diskFileOf(id);
      return [path, path + ARCHIVE_SUFFIX].includes(`${DISKS_FOLDER}/${name}`) ? id : [];
    });
  }

  async attach(instanceId: string, disks: AttachedDisks | undefined): Promise<void> {
    if (!disks) return void this.#attached.delete(instanceId);
    this.#attached.set(instanceId, disks);
    if (!(await this.#machine(instanceId))) return;
    await this.writeList(instanceId);
    if (!(await this.#isRunning(instanceId))) return;
    const { containers } = this;
    const command = [...MACHINE_PROGRAM, 'volumes'];
    const { stdin, stdout, stderr, exitCode } = await execIn(containers.runtime, containers.nameOf(instanceId), {
      command,
    });
    stdin.end();
    stdout.resume();
    const [complaint, status] = await Promise.all([text(stderr), exitCode]);
    // A machine that has ended meanwhile reads the list when it next boots.
    if (status === 1 && complaint.startsWith(OWN_WORDS) && (await this.#isRunning(instanceId)))
      throw new Error(
        `Stackyard could not change the disks of ${instanceId}: ${complaint.slice(OWN_WORDS.length).trim()}`,
      );
  }

  /** Puts the list of its disks into a machine's container, where each boot reads it. */
  writeList(instanceId: string): Promise<void> {
    return this.#turns.runFor(instanceId, async () => {
      const disks = this.#attached.get(instanceId);
      if (!disks) return;
      const { containers } = this;
      await writeFile(containers.runtime, containers.nameOf(instanceId), DISK_LIST_FILE, JSON.stringify(disks));
    });
  }

  async copy(from: string, to: string, writers: string[]): Promise<void> {
    const [source, target] = [diskFileOf(from), diskFileOf(to)];
    const rootOwner = source.format === 'qcow2' ? from : target.format === 'qcow2' ? to : undefined;
    // A root is laid over a file in its machine's image.
    const image = rootOwner ? (await this.#machine(rootOwner))?.Image : await this.image();
    if (!image) return rootOwner === from ? this.#archive(from, target.path) : undefined;
    const command = rootOwner ? `qemu-img convert -U -f ${source.format} -O ${target.format}` : 'cp --reflink=auto';
    await this.#work(image, copyBy(command), [source.path, target.path], { writers });
  }

  async move(from: string, to: string): Promise<void> {
    const script = `${IN_ITS_FORM}; [ ! -e "$1" ] || mv "$1" "$2"`;
    await this.#work(await this.image(), script, [diskFileOf(from).path, diskFileOf(to).path]);
  }

  async remove(id: string): Promise<void> {
    const volume = this.#volume;
    if (!(await unlessAbsent(volume.inspect()))) return;
    const script = `rm -rf "$1" "$1".* && ls -A ${DISKS_FOLDER}`;
    const after = async (left: string): Promise<void> => {
      await this.containers.get(WORKER).remove({ force: true });
      // The runtime refuses while a machine that has yet to make its root holds the volume.
      if (left === '') await volume.remove().catch(() => {});
    };
    await this.#work(await this.image(), script, [diskFileOf(id).path], { after });
  }

  /**
   * Calls `commit` with the id of a container whose own files hold a guest's root. For a virtual machine that is one of
   * the same image, with a copy of its disk.
   */
  async withRootInside<T>(instanceId: string, imageId: string, commit: (id: string) => Promise<T>): Promise<T> {
    const machine = await this.#machine(instanceId);
    if (!machine) return commit(instanceId);
    const paths = [diskFileOf(instanceId).path, `${BAKED_DISK}.${imageId}`];
    const script = `cp "$1" "$2" && ln -sf "$2" ${BAKED_DISK}`;
    return (await this.#work(machine.Image, script, paths, {
      writers: [instanceId],
      after: () => commit(WORKER),
    })) as T;
  }

  get #volume(): Volume {
    return this.containers.runtime.docker.getVolume(this.containers.nameOf(DISKS_VOLUME));
  }

  get #binds(): string[] {
    return [`${this.containers.nameOf(DISKS_VOLUME)}:${DISKS_FOLDER}:z`];
  }

  /** Keeps a container's files. Only a machine's image has the tools to make a disk of them, and it may never be built. */
  async #archive(instanceId: string, diskPath: string): Promise<void> {
    const { containers } = this;
    const image = await this.image();
    if (!(await containers.inspect(instanceId))) return;
    const paths = [`${diskPath}.part`, diskPath + ARCHIVE_SUFFIX];
    const command = ['sh', '-c', 'umask 077; cat >"$1" && sync "$1" || { rm -f "$1"; exit 1; }', 'sh', ...paths];
    const helper = { image, command, hostConfig: { Binds: this.#binds }, takesInput: true };
    await withHelper(containers.runtime, helper, async ({ stdin, stdout, stderr, exitCode }) => {
      stdout.resume();
      const failed = Promise.all([text(stderr), exitCode]).then(([complaint, status]) => {
        if (status !== 0) throw writeFailure(complaint);
      });
      await Promise.all([
        failed,
        containers
          .get(instanceId)
          .export()
          .then((files) => pipeline(files, stdin)),
      ]);
    });
    // An export that broke off also ends the helper's input, so only this knows that the archive is whole.
    await this.#work(image, 'mv "$1" "$2"', paths);
  }

  async #machine(instanceId: string): Promise<{ Image: string } | undefined> {
    const container = await this.containers.inspect(instanceId);
    return container?.Mounts.some(({ Destination }) => Destination === DISKS_FOLDER) ? container : undefined;
  }

  async #isRunning(instanceId: string): Promise<boolean> {
    return (await this.containers.inspect(instanceId))?.State.Running ?? false;
  }

  /** Runs a script on the disks, while the machines that write to them are paused. `after` is given what it printed. */
  #work(Image: string, script: string, paths: string[], { writers = [], after }: WorkOptions = {}): Promise<unknown> {
    const { containers } = this;
    return this.#turns.runFor(WORKER, async () => {
      await containers.remove(WORKER);
      const worker = await containers.runtime.docker.createContainer({
        name: containers.nameOf(WORKER),
        Image,
        Labels: containers.ownerLabel(),
        Entrypoint: ['sh', '-c', `${script} && sync ${DISKS_FOLDER}`, 'sh'],
        Cmd: paths,
        Tty: true,
        HostConfig: { NetworkMode: 'none', Binds: this.#binds },
      });
      try {
        const status = await this.#runWhilePaused(worker, writers);
        const printed = String(await worker.logs({ stdout: true, stderr: true, follow: false })).trim();
        if (status === 0) return await after?.(printed);
        throw writeFailure(printed);
      } finally {
        await discard(worker);
      }
    });
  }

  async #runWhilePaused(worker: Container, writers: string[]): Promise<number> {
    const resumes: (() => Promise<unknown>)[] = [];
    try {
      for (const id of writers) if (await this.#isRunning(id)) resumes.push(await this.#pause(id));
      await worker.start();
      return ((await worker.wait()) as { StatusCode: number }).StatusCode;
    } finally {
      await Promise.all(resumes.map((resume) => resume()));
    }
  }

  /** Resolves once the machine stands still, to the function that lets it go on. */
  async #pause(instanceId: string): Promise<() => Promise<unknown>> {
    const { containers } = this;
    const command = ['sh', '-c', PAUSE];
    const { stdin, stdout, stderr, exitCode } = await execIn(containers.runtime, containers.nameOf(instanceId), {
      command,
    });
    stderr.resume();
    await Promise.race([once(stdout, 'data'), exitCode]);
    return () => {
      stdin.end();
      return exitCode;
    };
  }
}

function writeFailure(printed: string): HostError {
  const [reason] = printed.split(/\r?\n/);
  return new HostError(
    `Stackyard could not write a disk: ${reason}`,
    "See that the container runtime's disk has room.",
  );
}
