import type { Handlers } from '../handler.ts';

export const ssmTypes: Handlers = {};
