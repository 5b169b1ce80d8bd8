import { type InstanceService, offerings } from '../../schemas/constraints.ts';
import { offer } from '../suggest.ts';
import { own } from '../values.ts';
import type { Inspection } from './inspection.ts';

// These rules judge by lists that age. They refuse only what cannot be newer than the lists, and warn of the rest.

const asOf = (): string => `as of ${offerings().date}`;
const familyOf = (type: string): string => type.slice(0, Math.max(0, type.lastIndexOf('.')));
const sizeOf = (type: string): string => type.slice(type.lastIndexOf('.') + 1);
// A collator made as the module loads would add to every start.
const byNumbers = (one: string, other: string): number => one.localeCompare(other, 'en', { numeric: true });

const EC2_TYPE = /^[a-z][a-z-]*\d[a-z\d-]*\.(nano|micro|small|medium|large|\d*xlarge|metal(-\d+xl)?)$/;
const PREFIXES = { rds: 'db.', docdb: 'db.', neptune: 'db.', elasticache: 'cache.', dax: 'dax.', mq: 'mq.' };
/** A family gains larger sizes and bare metal after its launch, but none of these. */
const SMALL_SIZES = ['nano', 'micro', 'small', 'medium'];
/** RDS creates no more instances of these families, though its price list still has them. */
const RETIRED_CLASSES = /^db\.(m[1-4]|r[34]|t[12])\./;

export function inspectInstanceType(at: Inspection, name: string, service: InstanceService): void {
  const type = at.text(name);
  if (type === undefined) return;
  const { all, lacking } = offerings().instanceTypes[service];
  const family = familyOf(type);
  if (all.includes(type)) {
    if (!own(lacking, at.region ?? '')?.includes(family)) return;
    return at.warn('not-offered', name, `${at.region} does not offer the family of this ${name}, ${asOf()}.`);
  }
  const sizes = all.filter((each) => familyOf(each) === family).map(sizeOf);
  const refuse = (explanation: string): void =>
    at.refuse('not-offered', name, invalidTypeMessage(service, name, type), explanation);
  const prefix = own(PREFIXES, service);
  if (service === 'ec2' && !EC2_TYPE.test(type)) {
    refuse(`${name} is a family and a size in lower case, such as t3.micro.`);
  } else if (prefix && !type.toLowerCase().startsWith(prefix)) {
    refuse(`${name} begins with "${prefix}", as in ${prefix}t3.medium.`);
  } else if (sizes.length === 0) {
    at.warn('not-offered', name, `AWS has no such family of ${name} ${asOf()}. Unless it is newer, AWS refuses it.`);
  } else {
    const missing = `The family of this ${name} has no such size`;
    const choices = offer('', sizes.sort(bySize));
    const isTooSmall = /^(ec2|rds|elasticache)$/.test(service) && SMALL_SIZES.includes(sizeOf(type));
    if (isTooSmall) refuse(`${missing}.${choices}`);
    else at.warn('not-offered', name, `${missing} ${asOf()}.${choices}`);
  }
}

function bySize(one: string, other: string): number {
  const rank = (size: string): number => [...SMALL_SIZES, 'large', 'xlarge', size].indexOf(size);
  return rank(one) - rank(other) || byNumbers(one, other);
}

function invalidTypeMessage(service: InstanceService, name: string, type: string): string {
  return service === 'rds' ? `Invalid DB Instance class: ${type}` : `Invalid value '${type}' for ${name}.`;
}

export function inspectDatabaseClass(at: Inspection): void {
  const name = 'DBInstanceClass';
  const type = at.text(name) ?? '';
  const classes = own(offerings().databaseClasses, at.text('Engine')?.toLowerCase() ?? '');
  if (RETIRED_CLASSES.test(type)) {
    const explanation = `RDS has retired the family of this ${name}, and probably refuses it. Use db.t3, db.m5, db.r5 or later.`;
    at.warn('not-offered', name, explanation);
  } else if (classes && !classes.includes(type) && offerings().instanceTypes.rds.all.includes(type)) {
    at.warn('not-offered', name, `RDS does not offer this ${name} with this Engine, ${asOf()}.`);
  } else inspectInstanceType(at, name, 'rds');
}

export function inspectEngine(at: Inspection, engines: string[]): void {
  if (!at.has('Engine') || at.is('Engine', ...engines)) return;
  at.warn('not-offered', 'Engine', `AWS has no such Engine here ${asOf()}.${offer('', engines)}`);
}

/** The engines whose lists of versions are whole. */
const OPEN_ENGINES = /^(mysql|mariadb|postgres|aurora-mysql|aurora-postgresql)$/;

export function inspectEngineVersion(at: Inspection): void {
  const name = 'EngineVersion';
  const [engine = '', version] = [at.text('Engine')?.toLowerCase(), at.text(name)?.toLowerCase()];
  const known = own(offerings().engineVersions, engine);
  if (version === undefined || !known) return;
  const deprecated = own(offerings().deprecatedVersions, engine) ?? [];
  const current = known.filter((each) => !deprecated.includes(each)).sort(byNumbers);
  // RDS completes the beginning of a version.
  if (current.some((each) => each === version || each.startsWith(`${version}.`) || each.startsWith(`${version}-`)))
    return;

  const seriesOf = (text: string): string => (/postgres/.test(engine) ? /^\d*/ : /^\d*(\.\d+)?/).exec(text)?.[0] ?? '';
  const series = current.filter((each) => seriesOf(each) === seriesOf(version));
  const newest = series.at(-1) ?? current.at(-1) ?? '';
  const advice = ` Try ${newest}.`;
  // Aurora goes on patching its older lines, so a version is past only if its own line has a later one.
  const lineOf = (text: string): string => /^.*_aurora\.\d+\.\d+\.|-[a-z]+/.exec(text)?.[0] ?? '';
  const line = series.filter((each) => lineOf(each) === lineOf(version));
  const isPast = byNumbers(version, line.at(-1) ?? series.at(-1) ?? current[0] ?? '') < 0;
  if (deprecated.includes(version) && series.length > 0) {
    at.warn('not-offered', name, `RDS has deprecated this ${name}, and probably refuses it.${advice}`);
  } else if (isPast && OPEN_ENGINES.test(engine)) {
    const message = `Cannot find version ${version} for ${engine}`;
    at.refuse('not-offered', name, message, `RDS does not create databases of this ${name}.${advice}`);
  } else {
    at.warn('not-offered', name, `AWS has no such ${name} ${asOf()}. Unless it is newer, AWS refuses it.${advice}`);
  }
}

export function inspectRuntime(at: Inspection): void {
  const name = 'Runtime';
  const runtime = at.text(name);
  if (runtime === undefined) return;
  const { runtimeEnds, runtimes, date } = offerings();
  const end = own(runtimeEnds, runtime);
  const languageOf = (text: string): string => /^(dotnet|[a-z]*)/.exec(text)?.[0] ?? '';
  const successor = Object.keys(runtimeEnds)
    .filter((each) => languageOf(each) === languageOf(runtime) && (runtimeEnds[each] ?? '') > date)
    .sort(byNumbers)
    .at(-1);
  const advice = ` Try ${successor ?? 'provided.al2023'}.`;
  if (end === undefined) {
    if (runtimes.includes(runtime)) return;
    at.warn('not-offered', name, `Lambda has no such ${name} ${asOf()}. Unless it is newer, AWS refuses it.${advice}`);
  } else if (end <= date) {
    const message = `The runtime parameter of ${runtime} is no longer supported for creating or updating AWS Lambda functions. We recommend you use a supported runtime while creating or updating functions.`;
    at.refuse('not-offered', name, message, `Lambda has created no function with this ${name} since ${end}.${advice}`);
  } else if (Date.parse(end) <= Date.now()) {
    const explanation = `Lambda was due to stop creating functions with this ${name} on ${end}, though AWS often postpones that.`;
    at.warn('not-offered', name, explanation + advice);
  }
}
