import { ApiError } from '../../lib/api-error.ts';
import { arn } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import type { Redactor } from '../../store/redactor.ts';
import { checkLimits } from '../common/constraints.ts';
import type { ServiceContext } from '../common/context.ts';
import { type TagInput, withoutTags, withTags } from '../common/tags.ts';
import { invalidParameter, notFound, printedValueOf, type Secret } from './model.ts';
import { randomPassword } from './passwords.ts';
import { chooseVersion, type VersionChoice } from './versions.ts';

const DAY_MS = 24 * 3600_000;
const SUFFIX_LENGTH = '-AbCdEf'.length;
const TAG_ERRORS = { invalid: 'ValidationException', tooMany: 'InvalidParameterException' };

function isKept(secret: Secret): boolean {
  return secret.deletion === undefined || secret.deletion.dueAt > Date.now();
}

/** Changes a secret's tags. The caller saves it. */
export function retag(secret: Secret, change: { add?: TagInput[]; remove?: string[] }): void {
  secret.tags = withTags(withoutTags(secret.tags, change.remove), change.add, TAG_ERRORS);
}

/** Secrets Manager. A `secretId` is a name, an ARN, or an ARN without its random suffix. */
export class Secrets {
  private readonly secrets: Collection<Secret>;

  constructor(
    readonly context: ServiceContext,
    private readonly redactor: Redactor,
  ) {
    this.secrets = context.store.collection('secrets.secrets');
  }

  /** Reads a secret's text, for a dynamic reference. An ARN may name another region. */
  reveal(region: string, choice: VersionChoice & { secretId: string }): string {
    const home = choice.secretId.startsWith('arn:') ? (choice.secretId.split(':')[3] ?? region) : region;
    const { text } = chooseVersion(this.getActive(home, choice.secretId), choice);
    if (text === undefined)
      throw new ApiError('InvalidRequestException', 'The secret holds binary data, not a SecretString.');
    return text;
  }

  /** Finds a secret, even one that is in its recovery window. */
  find(region: string, secretId: string): Secret | undefined {
    const prefix = this.partialArn(region, '');
    if (!secretId.startsWith(prefix)) return this.findByName(region, secretId);
    const name = secretId.slice(prefix.length);
    const exact = this.findByName(region, name.slice(0, -SUFFIX_LENGTH));
    return exact?.arn === secretId ? exact : this.findByName(region, name);
  }

  get(region: string, secretId: string): Secret {
    const secret = this.find(region, secretId);
    if (secret) return secret;
    throw notFound('secret.');
  }

  getActive(region: string, secretId: string): Secret {
    const secret = this.get(region, secretId);
    if (!secret.deletion) return secret;
    throw new ApiError(
      'InvalidRequestException',
      "You can't perform this operation on the secret because it was marked for deletion.",
    );
  }

  list(region: string): Secret[] {
    return this.secrets.list(region).filter(isKept);
  }

  /** Makes an ARN such as a new secret of this name would get. */
  newArn(region: string, name: string): string {
    const suffix = randomPassword({ PasswordLength: 6, ExcludePunctuation: true, RequireEachIncludedType: false });
    return `${this.partialArn(region, name)}-${suffix}`;
  }

  /** Makes a secret with no value, which is not stored until it is saved. */
  draft(region: string, name: string): Secret {
    checkLimits('ValidationException', 'name', name, { min: 1, max: 512 });
    if (!/^[\w/+=.@!-]+$/.test(name)) {
      throw new ApiError(
        'ValidationException',
        'Invalid name. Must be a valid name containing alphanumeric characters, or any of the following: -/_+=.@!',
      );
    }
    const existing = this.findByName(region, name);
    if (existing?.deletion) {
      const message = "You can't create this secret because a secret with this name is already scheduled for deletion.";
      throw new ApiError('InvalidRequestException', message);
    }
    if (existing)
      throw new ApiError('ResourceExistsException', `The operation failed because the secret ${name} already exists.`);
    const now = Date.now();
    return { name, arn: this.newArn(region, name), region, tags: [], versions: [], createdAt: now, changedAt: now };
  }

  save(secret: Secret): void {
    checkLimits('ValidationException', 'description', secret.description, { max: 2048 });
    this.secrets.put(secret.region, secret.name, { ...secret, changedAt: Date.now() });
  }

  /** Starts the recovery window, and returns when it ends. */
  scheduleDeletion(secret: Secret, days = 30): number {
    if (days < 7 || days > 30)
      throw invalidParameter('The RecoveryWindowInDays value must be between 7 and 30 days (inclusive).');
    const deletion = secret.deletion ?? { requestedAt: Date.now(), dueAt: Date.now() + days * DAY_MS };
    this.save({ ...secret, deletion });
    return deletion.dueAt;
  }

  destroy(secret: Secret): void {
    this.secrets.delete(secret.region, secret.name);
    this.redactor.noteDeleted(secret.versions.map(printedValueOf));
  }

  /** Destroys the secrets whose recovery window has ended. */
  destroyExpired(): void {
    for (const [, secret] of this.secrets.oldestFirst()) if (!isKept(secret)) this.destroy(secret);
  }

  private findByName(region: string, name: string): Secret | undefined {
    const secret = this.secrets.get(region, name);
    if (!secret || isKept(secret)) return secret;
    this.destroy(secret);
    return undefined;
  }

  private partialArn(region: string, name: string): string {
    return arn({ service: 'secretsmanager', region, account: this.context.accountId, resource: `secret:${name}` });
  }
}
