import { ApiError } from '../../lib/api-error.ts';
import { arn } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import type { Redactor } from '../../store/redactor.ts';
import type { ServiceContext } from '../common/context.ts';
import { type TagInput, withoutTags, withTags } from '../common/tags.ts';
import { publicImageParameter } from '../ec2/public-images.ts';
import { type FoundParameter, latestOf, type Parameter, type ParameterChange, type ParameterVersion } from './model.ts';
import { checkName, isValidLabel, nextVersion } from './validation.ts';

const READ_AT_ONCE = 64;

const MAX_VERSIONS = 100;
const MAX_LABELS = 10;
const TAG_ERRORS = { invalid: 'ValidationException', tooMany: 'TooManyTagsError' };

/** `name` and `/name` are one parameter. */
export function pathOf(name: string): string {
  return name.startsWith('/') ? name : `/${name}`;
}

/** Parameter Store. Where a method takes a `reference`, that is a name or an ARN, with an optional `:selector`. */
export class Ssm {
  private readonly parameters: Collection<Parameter>;

  constructor(
    readonly context: ServiceContext,
    private readonly redactor: Redactor,
  ) {
    this.parameters = context.store.collection('ssm.parameters');
  }

  arnOf(region: string, reference: string): string {
    const path = pathOf(this.parse(region, reference).name);
    const account = path.startsWith('/aws/service/') ? undefined : this.context.accountId;
    return arn({ service: 'ssm', region, account, resource: `parameter${path}` });
  }

  /** Finds the chosen version of one of the account's parameters, or one of AWS's public image parameters. */
  find(region: string, reference: string): FoundParameter | undefined {
    const { name, selector } = this.parse(region, reference);
    const parameter = this.findParameter(region, name) ?? this.findPublic(region, name);
    if (!parameter || selector === undefined) return parameter && latestOf(parameter);
    const chosen = parameter.versions.find(
      (each) => String(each.version) === selector || each.labels.includes(selector),
    );
    return chosen && { ...chosen, name: parameter.name, arn: parameter.arn, selector: `:${selector}` };
  }

  get(region: string, reference: string): FoundParameter {
    const found = this.find(region, reference);
    if (found) return found;
    const { name, selector = '' } = this.parse(region, reference);
    throw versionNotFound(this.getParameter(region, name).name, selector);
  }

  findParameter(region: string, reference: string): Parameter | undefined {
    return this.parameters.get(region, pathOf(this.parse(region, reference).name));
  }

  getParameter(region: string, reference: string): Parameter {
    const parameter = this.findParameter(region, reference);
    if (parameter) return parameter;
    throw new ApiError('ParameterNotFound', '', { explanation: `There is no parameter ${reference} in ${region}.` });
  }

  /** Yields the parameters whose paths come after this one, in order, reading them only as they are asked for. */
  *after(region: string, path = ''): Generator<Parameter> {
    for (let last = path, batch; (batch = this.parameters.after(region, last, READ_AT_ONCE)).length > 0; ) {
      for (const parameter of batch) {
        last = pathOf(parameter.name);
        yield parameter;
      }
    }
  }

  /** Makes a parameter or a new version of it. `tags`, when given, replace the parameter's. */
  put(region: string, change: ParameterChange, options: { overwrite?: boolean; tags?: TagInput[] }): FoundParameter {
    const name = change.name.trim();
    const parameterArn = this.arnOf(region, name);
    checkName(name, parameterArn);
    const existing = this.parameters.get(region, pathOf(name));
    if (existing && !options.overwrite) {
      const message =
        'The parameter already exists. To overwrite this value, set the overwrite option in the request to true.';
      throw new ApiError('ParameterAlreadyExists', message);
    }
    const parameter = existing ?? { name, arn: parameterArn, tags: [], versions: [] };
    if (options.tags) parameter.tags = withTags([], options.tags, TAG_ERRORS);
    parameter.versions.push(nextVersion(change, parameter.versions.at(-1)));
    const dropped = parameter.versions.length > MAX_VERSIONS ? parameter.versions.shift() : undefined;
    if (dropped?.labels.length) {
      const message = `You attempted to create a new version of ${name} by calling the PutParameter API with the overwrite flag. Version ${dropped.version}, the oldest version, can't be deleted because it has a label associated with it. Move the label to another version of the parameter, and try again.`;
      throw new ApiError('ParameterMaxVersionLimitExceeded', message);
    }
    this.save(region, parameter);
    return latestOf(parameter);
  }

  delete(region: string, name: string): void {
    const secure = this.parameters.get(region, pathOf(name))?.versions.filter(({ type }) => type === 'SecureString');
    this.parameters.delete(region, pathOf(name));
    if (secure?.length) this.redactor.noteDeleted(secure.map(({ value }) => value));
  }

  /** Moves labels to a version, the latest by default, and says which of them are not valid. */
  label(region: string, name: string, labels: string[], version?: number): { version: number; invalid: string[] } {
    const parameter = this.getParameter(region, name);
    const target = versionOf(parameter, version);
    const valid = [...new Set(labels.filter(isValidLabel))];
    for (const each of parameter.versions) each.labels = each.labels.filter((label) => !valid.includes(label));
    target.labels = target.labels.concat(valid);
    if (target.labels.length > MAX_LABELS) {
      const message = `A parameter version can have maximum ${MAX_LABELS} labels.Move one or more labels to another version and try again.`;
      throw new ApiError('ParameterVersionLabelLimitExceeded', message);
    }
    this.save(region, parameter);
    return { version: target.version, invalid: labels.filter((label) => !isValidLabel(label)) };
  }

  /** Returns the labels that the version had. */
  unlabel(region: string, name: string, labels: string[], version: number): string[] {
    const parameter = this.getParameter(region, name);
    const target = versionOf(parameter, version);
    const removed = target.labels.filter((label) => labels.includes(label));
    target.labels = target.labels.filter((label) => !removed.includes(label));
    this.save(region, parameter);
    return removed;
  }

  retag(region: string, parameter: Parameter, change: { add?: TagInput[]; remove?: string[] }): void {
    this.save(region, {
      ...parameter,
      tags: withTags(withoutTags(parameter.tags, change.remove), change.add, TAG_ERRORS),
    });
  }

  private save(region: string, parameter: Parameter): void {
    this.parameters.put(region, pathOf(parameter.name), parameter);
  }

  private parse(region: string, reference: string): { name: string; selector?: string } {
    const ownPrefix = arn({ service: 'ssm', region, account: this.context.accountId, resource: 'parameter' });
    const text = reference.trim();
    const relative = text.startsWith(`${ownPrefix}/`) ? text.slice(ownPrefix.length) : text;
    const colon = relative.startsWith('arn:') ? -1 : relative.indexOf(':');
    return colon < 0 ? { name: relative } : { name: relative.slice(0, colon), selector: relative.slice(colon + 1) };
  }

  private findPublic(region: string, name: string): Parameter | undefined {
    const value = name.startsWith('/aws/service/') ? publicImageParameter(name, region) : undefined;
    if (value === undefined) return undefined;
    const versions = [nextVersion({ name, value, type: 'String' }, undefined)];
    return { name, arn: this.arnOf(region, name), tags: [], versions };
  }
}

function versionOf(parameter: Parameter, version: number | undefined): ParameterVersion {
  const found = parameter.versions.findLast((each) => version === undefined || each.version === version);
  if (found) return found;
  throw versionNotFound(parameter.name, String(version));
}

function versionNotFound(name: string, selector: string): ApiError {
  const message = `Systems Manager could not find version ${selector} of ${name}. Verify the version and try again.`;
  return new ApiError('ParameterVersionNotFound', message);
}
