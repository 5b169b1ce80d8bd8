import { randomUUID } from 'node:crypto';
import { arn } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import { checkLimits } from '../common/constraints.ts';
import type { ServiceContext } from '../common/context.ts';
import type { Ec2 } from '../ec2/ec2.ts';
import type { Iam } from '../iam/iam.ts';
import { conflict, notFound } from './errors.ts';
import type { Layers } from './layers.ts';
import {
  type Alias,
  type Code,
  type FunctionVersion,
  LATEST,
  type LambdaFunction,
  type Settings,
  type Target,
} from './model.ts';
import { policyAllowsService } from './permissions.ts';
import { checkFunction } from './settings.ts';

/** A name may also be a whole ARN, or one that begins at the account. */
const NAME = /^(?:(?:arn:[a-z-]+:lambda:([^:]*):)?(\d{12}):function:)?([^:]*)(?::(.*))?$/s;

type Traits = Partial<Pick<LambdaFunction, 'owner' | 'tags' | 'reservedConcurrency'>>;

/** Functions, with their versions and aliases. */
export class Functions {
  private readonly functions: Collection<LambdaFunction>;

  constructor(
    private readonly context: ServiceContext,
    private readonly account: { iam: Iam; ec2: Ec2 },
    private readonly layers: Layers,
  ) {
    this.functions = context.store.collection('lambda.functions');
  }

  /** Gives the ARN that a name stands for, with its qualifier, whether or not there is such a function. */
  arnOf(region: string, functionName: string, qualifier?: string): string {
    const [, ownRegion = region, account = this.context.accountId, name = functionName, suffix = qualifier] =
      NAME.exec(functionName) ?? [];
    const resource = `function:${name}${suffix === undefined ? '' : `:${suffix}`}`;
    return arn({ service: 'lambda', region: ownRegion, account, resource });
  }

  find(region: string, functionName: string, qualifier?: string): Target | undefined {
    const wanted = this.arnOf(region, functionName, qualifier);
    const [name = '', suffix = LATEST] = wanted.split(':').slice(6);
    const fn = this.functions.get(region, name);
    if (!fn || !wanted.startsWith(fn.arn)) return undefined;
    const number = fn.aliases.find((alias) => alias.name === suffix)?.version ?? suffix;
    const version = [fn.latest, ...fn.published].find((each) => each.version === number);
    return version && { fn, version, arn: wanted };
  }

  get(region: string, functionName: string, qualifier?: string): Target {
    const target = this.find(region, functionName, qualifier);
    if (!target) throw notFound(`Function not found: ${this.arnOf(region, functionName, qualifier)}`);
    return target;
  }

  list(region?: string): LambdaFunction[] {
    return region === undefined ? this.functions.all() : this.functions.list(region);
  }

  create(region: string, name: string, settings: Settings, code: Code, traits: Traits = {}): LambdaFunction {
    const latest = this.checkedVersion(region, name, settings, code);
    if (this.functions.get(region, name)) throw conflict(`Function already exist: ${name}`);
    const empty = { tags: {}, published: [], lastVersion: 0, aliases: [], permissions: [] };
    return this.save({ ...empty, ...traits, region, name, arn: this.arnOf(region, name), latest });
  }

  /** `settings` are all of the function's settings. */
  update(fn: LambdaFunction, settings: Settings, code: Code): LambdaFunction {
    return this.save({ ...fn, latest: this.checkedVersion(fn.region, fn.name, settings, code, fn.latest) });
  }

  save(fn: LambdaFunction): LambdaFunction {
    this.functions.put(fn.region, fn.name, fn);
    return fn;
  }

  forget({ region, name }: LambdaFunction): void {
    this.functions.delete(region, name);
    // Its environment may hold secrets.
    this.context.store.eraseDeleted();
  }

  /** As on Lambda, a function that has not changed since its last version gets no new one. */
  publish(fn: LambdaFunction, description?: string): { version: FunctionVersion; isNew: boolean } {
    const last = fn.published.at(-1);
    if (last?.revisionId === fn.latest.revisionId) return { version: last, isNew: false };
    const settings = { ...fn.latest.settings, Description: description ?? fn.latest.settings.Description };
    const version = { ...fn.latest, settings, version: String(fn.lastVersion + 1) };
    this.save({ ...fn, lastVersion: fn.lastVersion + 1, published: [...fn.published, version] });
    return { version, isNew: true };
  }

  deleteVersion(fn: LambdaFunction, number: string): void {
    const users = fn.aliases.filter(({ version }) => version === number).map(({ name }) => name);
    if (users.length > 0) {
      throw conflict(`Unable to delete version because the following aliases reference it: [${users.join(', ')}]`);
    }
    this.save({
      ...withoutPermissionsOn(fn, number),
      published: fn.published.filter((each) => each.version !== number),
    });
  }

  putAlias(fn: LambdaFunction, alias: Alias, { isNew }: { isNew: boolean }): void {
    const { name, version } = alias;
    checkLimits('ValidationException', 'name', name, { min: 1, max: 128, pattern: '(?!^[0-9]+$)([a-zA-Z0-9-_]+)' });
    checkLimits('ValidationException', 'functionVersion', version, { pattern: String.raw`(\$LATEST|[0-9]+)` });
    this.get(fn.region, fn.name, version);
    const others = fn.aliases.filter((each) => each.name !== name);
    if (isNew && others.length < fn.aliases.length) throw conflict(`Alias already exists: ${fn.arn}:${name}`);
    this.save({ ...fn, aliases: [...others, alias] });
  }

  deleteAlias(fn: LambdaFunction, name: string): void {
    this.save({ ...withoutPermissionsOn(fn, name), aliases: fn.aliases.filter((each) => each.name !== name) });
  }

  /** Says whether the function's resource policy lets a service, such as `sns.amazonaws.com`, invoke it. */
  allowsService(target: Target, service: string, sourceArn: string): boolean {
    return policyAllowsService(target, service, { sourceArn, sourceAccount: this.context.accountId });
  }

  private checkedVersion(
    region: string,
    name: string,
    given: Settings,
    code: Code,
    previous?: FunctionVersion,
  ): FunctionVersion {
    const settings = { ...given, Timeout: given.Timeout ?? 3, MemorySize: given.MemorySize ?? 128 };
    const layers = this.layers.resolve(region, settings.Layers ?? [], previous?.layers);
    const version = { version: LATEST, revisionId: randomUUID(), modifiedAt: Date.now(), settings, code, layers };
    checkFunction(this.account, region, name, version);
    return version;
  }
}

function withoutPermissionsOn(fn: LambdaFunction, qualifier: string): LambdaFunction {
  return { ...fn, permissions: fn.permissions.filter(({ Resource }) => Resource !== `${fn.arn}:${qualifier}`) };
}
