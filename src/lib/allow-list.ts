import { isIP, isIPv4 } from 'node:net';
import { addressMatcher, FORBIDDEN_RANGES } from './addresses.ts';

// This file has the grammar and the meaning of `--egress-allow`.

const NAME = /^(\*\.)?[\w-]+(\.[\w-]+)*$/;

/** Gives an entry in its one spelling, or says what is wrong with it. */
export function readAllowEntry(text: string): { entry: string } | { problem: string } {
  const entry = text.trim().toLowerCase().replace(/\.$/, '');
  const [, network = '', bits = '32'] = /^(.*?)(?:\/(\d|[12]\d|3[0-2]))?$/.exec(entry) ?? [];
  if (isIPv4(network)) {
    const forbidden = FORBIDDEN_RANGES.find(
      (range) => addressMatcher([range])(network) || addressMatcher([`${network}/${bits}`])(range.split('/')[0]!),
    );
    if (!forbidden) return { entry: bits === '32' ? network : entry };
    const cure = forbidden.startsWith('127.') ? ' Give them a server on this host with --mirror.' : '';
    return {
      problem: `it overlaps ${forbidden}, and guests never reach loopback, link-local or metadata addresses.${cure}`,
    };
  }
  if (entry === 'localhost') return { problem: 'guests never reach loopback. Give them a server there with --mirror.' };
  return NAME.test(entry) && isHostName(entry.replace('*.', ''))
    ? { entry }
    : {
        problem:
          'write a host name, *.DOMAIN, an IPv4 address or a range such as 10.20.0.0/16, with no scheme or port.',
      };
}

/** Resolvers and proxies read such a text as `0xa9.254.43518` as an address. */
export function isHostName(text: string): boolean {
  return /^[\w.-]+$/.test(text) && !isIP(text) && URL.parse(`http://${text}`)?.hostname === text;
}

export class AllowList {
  /** Addresses and ranges. */
  readonly ranges: string[];
  readonly hasAddress: (address: string) => boolean;

  constructor(readonly entries: string[] = []) {
    this.ranges = entries.filter((entry) => isIPv4(entry.split('/')[0]!));
    this.hasAddress = addressMatcher(this.ranges);
  }

  /** Whether the host is named itself or by its domain. A range names nothing. */
  names(host: string): boolean {
    return this.entries.some((entry) => entry === host || (entry.startsWith('*.') && host.endsWith(entry.slice(1))));
  }
}
