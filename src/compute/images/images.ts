import type { Virtualization } from '../../protocol/control/control.ts';
import type { Variant } from '../../schemas/systems.ts';

export type ImageFamily = 'stand-in' | 'debian' | 'ubuntu' | 'amazon-linux-2023';

export type ImageRequest =
  /** `release` is the distribution's own version: `12`, `22.04`. The stand-in and Debian have none for an unknown image. */
  | { family: ImageFamily; release?: string; variant?: Variant }
  /**
   * The user's own OCI image as the base or, with `isDisk`, the path of a cloud image for a virtual machine. One that was
   * `baked` from a guest boots as it is.
   */
  | { base: string; isDisk?: boolean; baked?: GuestImage };

export interface GuestImage {
  /** The container runtime's name for the image. */
  reference: string;
  /** The name that people see: `the Amazon Linux stand-in (Debian 12)`. */
  description: string;
  /** The reason why this is not the system that was asked for, if it is not. */
  substitution?: string;
  standIn: boolean;
  /** The packages that were installed ahead, if the image is a warm one. */
  preinstalled?: string[];
  /** The reason why a warm image that was asked for could not be built. */
  notWarm?: string;
  /** Set for the image of a virtual machine: whether its processor is emulated, for want of KVM. */
  emulated?: boolean;
}

export type WarmPackage = `${'yum' | 'apt'}:${string}`;

export type DatabaseSystem = 'mariadb' | 'postgresql';

/** `version` is as in Lambda's name for the runtime: `3.12`, `22`. */
export interface FunctionRuntime {
  language: 'python' | 'nodejs';
  version: string;
}

/** The images that machines boot from. Each is built unless it is cached, and concurrent calls share one build. */
export interface Images {
  prepare(request: ImageRequest, progress: (line: string) => void): Promise<GuestImage>;
  /** Gives the image with those of the packages installed that its own sources have. */
  warm(image: GuestImage, packages: WarmPackage[], progress: (line: string) => void): Promise<GuestImage>;
  /** Gives the image of a virtual machine that boots the same system. One that is such already is given back. */
  virtualMachine(image: GuestImage, progress: (line: string) => void): Promise<GuestImage>;
  /** Says in a sentence whether virtual machines are emulated here and, if so, how to get KVM. It builds no QEMU. */
  describeVirtualization(): Promise<Virtualization>;
  /** Gives the image of a database server, which is started, commanded and removed like any other machine. */
  database(system: DatabaseSystem, progress: (line: string) => void): Promise<GuestImage>;
  /** Gives the image of a function's sandbox. */
  function(runtime: FunctionRuntime, progress: (line: string) => void): Promise<GuestImage>;
}
