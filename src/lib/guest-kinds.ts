/** A virtual machine has a kernel of its own. */
export type GuestKind = 'container' | 'vm';

/** The values of `--guests`. `auto` decides for each instance. */
export const GUEST_MODES = ['auto', 'container', 'vm'] as const;
export type GuestMode = (typeof GUEST_MODES)[number];

export const GUEST_NOUNS: Record<GuestKind, string> = { container: 'a container', vm: 'a virtual machine' };

export function guestKindFor(mode: GuestMode, needsKernel: boolean): GuestKind {
  if (mode !== 'auto') return mode;
  return needsKernel ? 'vm' : 'container';
}
