import type { ResourceHandler } from '../../../engine/contract.ts';
import type { Services } from '../../services.ts';

export type Handler<Properties> = ResourceHandler<Properties, Services>;

/** Handlers by resource type. The engine checks properties against the type's schema before a handler sees them. */
export type Handlers = Record<string, Handler<unknown>>;
