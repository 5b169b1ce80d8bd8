import type { Readable } from 'node:stream';
import type { SandboxEvent, SandboxReport } from '../../protocol/sandbox.ts';
import type { GuestImage } from '../images/images.ts';

/** Every sandbox's id begins with this. Routers give the id as the `instanceId` of the sandbox's requests. */
export const SANDBOX_PREFIX = 'function-';

export interface SandboxSpec {
  id: string;
  image: GuestImage;
  /** The VPC to join. `planned` resolves once its plan lists the sandbox. Without it, the sandbox has a way out. */
  vpc?: { id: string; planned: Promise<unknown> };
  memoryBytes: number;
  maxFileBytes: number;
  environment: Record<string, string>;
  /** Zip files, which are unpacked in this order. */
  archives: { folder: string; open: () => Readable }[];
  /** Text by path. */
  files: Record<string, string>;
  progress: (line: string) => void;
}

export type SandboxResult = Extract<SandboxReport, { kind: 'ended' }>;
export type SandboxListener = (report: Exclude<SandboxReport, SandboxResult>) => void;

/** One function's code in a container, which takes one event at a time. */
export interface Sandbox {
  /** Never rejects: if the container ends, so does the invocation, as `lost`. */
  invoke(event: SandboxEvent, listener: SandboxListener): Promise<SandboxResult>;
  readonly hasEnded: boolean;
  stop(): Promise<void>;
}

/** Sandboxes hold nothing, and end with the server. */
export interface Sandboxes {
  start(spec: SandboxSpec): Promise<Sandbox>;
}
