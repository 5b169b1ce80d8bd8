import type { GuestEvent } from './guest-events.ts';

/** The router's word that a guest asked for a host which the egress mode keeps from it. */
export interface BlockedEvent {
  kind: 'blocked';
  host: string;
}

/** What is known of a bootstrap, from the guest itself or from its router. */
export type ReportedEvent = GuestEvent | BlockedEvent;
