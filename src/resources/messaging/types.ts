import type { Handlers } from '../handler.ts';

export const messagingTypes: Handlers = {};
