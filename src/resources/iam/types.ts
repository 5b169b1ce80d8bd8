import type { Handlers } from '../handler.ts';

export const iamTypes: Handlers = {};
