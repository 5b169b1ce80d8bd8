import { messageOf } from '../../lib/host-error.ts';
import type { EgressMode } from '../compute.ts';
import type { Builder } from './builder.ts';
import type { Progress } from './layer.ts';

const STALE_AFTER_MS = 30 * 24 * 3_600_000;

/** The bases that come from a registry, or that the user has put in the runtime. */
export class PulledBases {
  /** A release that has ended is always old, so each is refreshed at most once by a server. */
  private readonly refreshed = new Set<string>();

  constructor(
    private readonly builder: Pick<Builder, 'inspect' | 'pull'>,
    private readonly architecture: string,
    private readonly egress: EgressMode,
  ) {}

  /** Sees that the runtime has a base of its own architecture. Returns why not, if it does not. */
  async obtain(image: string, progress: Progress): Promise<string | undefined> {
    const unfit = await this.unfitness(image);
    if (!unfit) return undefined;
    if (this.egress !== 'open') return `${unfit}, and images are pulled only with --egress open`;
    try {
      await this.builder.pull(image, progress);
      this.refreshed.add(image);
    } catch (error) {
      return `pulling ${image} failed (${messageOf(error).trim()})`;
    }
    return this.unfitness(image);
  }

  /** Pulls a base again if the runtime's copy is a month old. That copy still serves if this fails. */
  async refresh(image: string, progress: Progress): Promise<void> {
    if (this.egress !== 'open' || this.refreshed.has(image)) return;
    this.refreshed.add(image);
    const created = (await this.builder.inspect(image))?.Created;
    if (created === undefined || Date.now() - Date.parse(created) < STALE_AFTER_MS) return;
    await this.builder.pull(image, progress).catch((error: unknown) => {
      progress(`Keeping the old ${image}: ${messageOf(error).trim()}`);
    });
  }

  private async unfitness(image: string): Promise<string | undefined> {
    const found = await this.builder.inspect(image);
    if (!found) return `the runtime lacks ${image}`;
    return found.Architecture === this.architecture ? undefined : `the runtime's ${image} is for ${found.Architecture}`;
  }
}
