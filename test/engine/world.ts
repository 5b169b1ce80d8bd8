import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { cloudFormationService } from '../../src/aws/cloudformation/index.ts';
import { WaitHandles } from '../../src/aws/cloudformation/wait-handles.ts';
import { createStack } from '../../src/engine/actions/create-stack.ts';
import { deleteStack } from '../../src/engine/actions/delete-stack.ts';
import { updateStack } from '../../src/engine/actions/update-stack.ts';
import { Clock } from '../../src/engine/clock.ts';
import { ResourceFailure } from '../../src/engine/contract.ts';
import { Engine } from '../../src/engine/engine.ts';
import { isBusy } from '../../src/lib/statuses.ts';
import { Store } from '../../src/store/store.ts';
import { EMPTY_ACCOUNT } from '../support/templates.ts';

const REGION = 'eu-west-2';
const NEVER = new Promise(() => {});

/** A thing of the fake world. A new `name` replaces it, and a new `value` updates it. */
export const thing = (name, value = 'v', more = {}) => ({
  Type: 'AWS::SNS::Topic',
  Properties: { TopicName: name, DisplayName: value },
  ...more,
});

/** The engine over a world that lies outside its store, as containers do, so that a kill does not undo it. */
export class World {
  /** Properties by physical id. */
  things = new Map();
  templates = new Map();
  logged = [];
  /** Says what becomes of a handler's call: `{turns, fails: 'before' | 'after'}`. */
  fate = () => ({});
  onDelete = () => {};
  /** Handlers that stand in for the world's own. */
  handlers = {};
  #store = new Store(':memory:');
  #life;

  constructor() {
    this.#start();
  }

  /** Loses what is not committed, silences the engine for good, and resumes with a new one. */
  kill() {
    this.#life.dead = true;
    if (this.#store.commit) this.#store.database.exec('ROLLBACK; BEGIN');
    void this.engine.runner.close();
    this.#start();
  }

  /** Names a template for a nested stack. */
  host(template) {
    const url = `https://templates.test/${this.templates.size}`;
    this.templates.set(url, JSON.stringify(template));
    return url;
  }

  async create(template, options = {}) {
    const request = { region: REGION, name: 'demo', definition: definitionOf(template), onFailure: 'ROLLBACK' };
    this.id = (await createStack(this.engine, { ...request, ...options })).id;
    await this.#store.synced();
  }

  update(template, options = {}) {
    return this.ask(updateStack, { definition: definitionOf(template), disableRollback: false, ...options });
  }

  delete(options = {}) {
    return this.ask(deleteStack, options);
  }

  /** Resolves when the API would acknowledge the request. */
  async ask(operation, ...request) {
    await operation(this.engine, this.stack, ...request);
    await this.#store.synced();
  }

  get stack() {
    return this.engine.stacks.get(this.id);
  }

  record(logicalId, stackId = this.id) {
    return this.engine.resources.get(stackId, logicalId);
  }

  /** Oldest first, as `<logical id> <status>[: <reason>]`. */
  events(stackId = this.id) {
    return this.engine.journal
      .since(stackId, 0)
      .map(({ logicalId, status, reason }) => `${logicalId} ${status}${reason ? `: ${reason}` : ''}`);
  }

  /** Runs until the stack's operation has ended on disk or only waits for time to pass, and gives its status. */
  async settle(eachTurn = async () => {}) {
    for (let turn = 0; turn < 2000 && (isBusy(this.stack.status) || this.#store.commit); turn++) {
      await nextTurn();
      await eachTurn(turn);
    }
    return this.stack.status;
  }

  /** Each stored document, as its `collection`, `scope`, `key` and `body`. */
  documents() {
    return this.#store.database.prepare('SELECT * FROM documents').all();
  }

  async dispose() {
    await this.engine.runner.close();
    await this.#store.close();
  }

  #start() {
    const life = (this.#life = { dead: false });
    const store = {
      collection: (name) => {
        const collection = this.#store.collection(name);
        for (const method of ['put', 'delete', 'clear']) {
          const write = collection[method].bind(collection);
          collection[method] = (...args) => life.dead || write(...args);
        }
        return collection;
      },
      synced: () => this.#store.synced().then(() => life.dead && NEVER),
    };
    const thingHandler = this.#thingHandler(store);
    this.waitHandles = new WaitHandles({ store });
    this.engine = new Engine({
      store,
      clock: new Clock(store),
      slownessOf: () => this.slowness ?? 1,
      accountId: '123456789012',
      log: (message) => life.dead || this.logged.push(message),
      handlerFor: (type) => this.handlers[type] ?? cloudFormationService.types[type] ?? thingHandler,
      services: { waitHandles: this.waitHandles },
      account: () => EMPTY_ACCOUNT,
      readUrl: async (url) => {
        await store.synced();
        return this.templates.get(url);
      },
    });
    this.engine.runner.resume();
  }

  #thingHandler(store) {
    const act = async (action, resource, effect) => {
      const { turns = 0, fails } = this.fate(action, resource);
      for (let turn = 0; turn < turns; turn++) await nextTurn();
      await store.synced();
      if (action !== 'delete') resource.abort.throwIfAborted();
      if (fails !== 'before') effect(resource.physicalId);
      if (fails) throw new ResourceFailure(`The world refuses to ${action} it`);
      await nextTurn();
      await store.synced();
      return {};
    };
    return {
      create: (resource) => {
        resource.identify(resource.physicalId ?? `id-${randomUUID()}`);
        return act('create', resource, (id) => this.things.set(id, resource.properties));
      },
      update: (resource) =>
        act('update', resource, (id) => {
          if (!this.things.has(id)) throw new Error(`${id} was updated after it was deleted`);
          this.things.set(id, resource.properties);
        }),
      delete: (resource) =>
        act('delete', resource, (id) => {
          if (this.things.delete(id)) this.onDelete(id);
        }),
      acceptsSignals: true,
    };
  }
}

export function definitionOf(template) {
  return { text: JSON.stringify(template), parameters: {}, tags: [], capabilities: [], notificationArns: [] };
}
