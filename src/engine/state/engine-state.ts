import { Redactor } from '../../store/redactor.ts';
import type { Environment } from '../environment.ts';
import { ChangeSetStore } from './change-set-store.ts';
import { Exports } from './exports.ts';
import { Journal } from './journal.ts';
import { Quota } from './quota.ts';
import { ResourceStore } from './resource-store.ts';
import { RetainedStore } from './retained-store.ts';
import { Signals } from './signals.ts';
import { StackStore } from './stack-store.ts';
import { TemplateStore } from './template-store.ts';

/** Everything that the stack engine stores. It runs nothing, so every layer of the engine may use it. */
export class EngineState {
  readonly texts: TemplateStore;
  readonly stacks: StackStore;
  readonly resources: ResourceStore;
  readonly retained: RetainedStore;
  readonly changeSets: ChangeSetStore;
  readonly exports: Exports;
  readonly signals: Signals;
  readonly quota: Quota;
  readonly redactor: Redactor;
  readonly journal: Journal;

  constructor(readonly environment: Environment) {
    const { store } = environment;
    this.texts = new TemplateStore(store);
    this.stacks = new StackStore(store);
    this.resources = new ResourceStore(store);
    this.retained = new RetainedStore(store);
    this.changeSets = new ChangeSetStore(store);
    this.exports = new Exports(store);
    this.signals = new Signals(store);
    this.quota = new Quota(store, this.stacks);
    this.redactor = new Redactor(store);
    this.journal = new Journal(environment, this.redactor, this.stacks, this.resources);
  }
}
