import { ipv4 } from './addresses.ts';

// These helpers write the syntax of nftables.

export function block(heading: string, lines: string[]): string[] {
  return [`${heading} {`, ...lines.map((line) => `  ${line}`), '}'];
}

export function baseChain(name: string, hook: string, policy: 'accept' | 'drop', rules: string[]): string[] {
  return block(`chain ${name}`, [`type ${hook}; policy ${policy};`, ...rules]);
}

export function namedSet(name: string, type: string, elements: string[]): string[] {
  return block(`set ${name}`, [`type ${type}`, ...(elements.length > 0 ? [`elements = ${anyOf(elements)}`] : [])]);
}

export function addressSet(name: string, addresses: string[]): string[] {
  return namedSet(name, 'ipv4_addr', addresses.map(ipv4));
}

export function anyOf(elements: string[]): string {
  return `{ ${elements.join(', ')} }`;
}
