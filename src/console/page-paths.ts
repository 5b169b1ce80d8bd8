import type { StackAddress } from '../protocol/control/console.ts';

// These functions give the paths of the console's own pages.

const joined = (...steps: string[]): string => `/${steps.map(encodeURIComponent).join('/')}`;

export const toStack = ({ region, name }: StackAddress, ...within: string[]): string =>
  joined('stacks', region, name, ...within);

export const toInstance = (id: string, ...within: string[]): string => joined('instances', id, ...within);

export const toDeploy = (stack?: StackAddress): string =>
  joined('deploy', ...(stack ? [stack.region, stack.name] : []));
