import { Runner } from './execution/runner.ts';
import { EngineState } from './state/engine-state.ts';

/**
 * The stack engine: its state, and the runner that carries out operations. Its folders are layers, and each imports
 * only those listed before it:
 *
 * - `state/` stores stacks, resources, events, exports and change sets.
 * - `definition/` checks a request's template and parameters, and resolves them.
 * - `planning/` works out what a definition would change, and whether it may.
 * - `execution/` takes a stack from status to status by calling resource handlers.
 * - `actions/` has CloudFormation's actions, which store a request and start the runner.
 */
export class Engine extends EngineState {
  readonly runner: Runner = new Runner(this);
}
