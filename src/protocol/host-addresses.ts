import { networkInterfaces } from 'node:os';

/** This machine's own IPv4 addresses, which guests must not reach even if they are public. */
export function hostAddresses(): string[] {
  return Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ family, internal }) => family === 'IPv4' && !internal)
    .map(({ address }) => address);
}
