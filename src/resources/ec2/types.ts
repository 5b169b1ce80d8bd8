import type { Handlers } from '../handler.ts';

export const ec2Types: Handlers = {};
