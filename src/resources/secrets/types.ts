import type { Handlers } from '../handler.ts';

export const secretsTypes: Handlers = {};
