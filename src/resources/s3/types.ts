import type { Handlers } from '../handler.ts';

export const s3Types: Handlers = {};
