import { ApiError } from '../../lib/api-error.ts';
import { checkLimits } from '../common/constraints.ts';
import {
  CURRENT,
  invalidParameter,
  notFound,
  PREVIOUS,
  type Secret,
  type SecretValue,
  type SecretVersion,
} from './model.ts';

// These functions add and choose a secret's versions, and move its staging labels.

const MAX_VERSIONS = 100;
const MAX_STAGES = 20;

export interface VersionChoice {
  versionId?: string | undefined;
  versionStage?: string | undefined;
}

function findStage(secret: Secret, stage: string): SecretVersion | undefined {
  return secret.versions.find((version) => version.stages.includes(stage));
}

export function chooseVersion(secret: Secret, { versionId, versionStage }: VersionChoice): SecretVersion {
  if (!versionId) {
    const staged = findStage(secret, versionStage || CURRENT);
    if (staged) return staged;
    throw notFound(`secret value for staging label: ${versionStage || CURRENT}`);
  }
  const version = secret.versions.find(({ id }) => id === versionId);
  if (!version) throw notFound(`secret value for VersionId: ${versionId}`);
  if (versionStage && !version.stages.includes(versionStage)) {
    const message = 'You provided a VersionStage that is not associated to the provided VersionId.';
    throw new ApiError('InvalidRequestException', message);
  }
  return version;
}

/** Adds a version to a secret, which the caller saves. Sending the same id and value again changes nothing. */
export function addVersion(secret: Secret, id: string, value: SecretValue, stages = [CURRENT]): SecretVersion {
  checkLimits('ValidationException', 'clientRequestToken', id, { min: 32, max: 64 });
  const [member, size] = value.text === undefined ? ['secretBinary', atob(value.binary)] : ['secretString', value.text];
  checkLimits('ValidationException', member, size, { min: 1, max: 65_536, secret: true });
  const existing = secret.versions.find((version) => version.id === id);
  if (existing) {
    if (existing.text === value.text && existing.binary === value.binary) return existing;
    const message = "You can't modify an existing version, you can only create a new version.";
    throw new ApiError('ResourceExistsException', message);
  }
  const version: SecretVersion = { ...value, id, stages: [], createdAt: Date.now() };
  const isFirst = secret.versions.push(version) === 1;
  for (const stage of isFirst ? [...stages, CURRENT] : stages) moveStage(secret, stage, version);
  if (secret.versions.length > MAX_VERSIONS) {
    secret.versions.splice(
      secret.versions.findIndex((each) => each.stages.length === 0),
      1,
    );
  }
  return version;
}

/** Moves a stage as UpdateSecretVersionStage does: the caller must name the version that loses it. */
export function restage(secret: Secret, stage: string, ids: { from?: string; to?: string }): void {
  const holder = findStage(secret, stage);
  const target = ids.to === undefined ? undefined : chooseVersion(secret, { versionId: ids.to });
  if (holder?.id !== ids.from && (ids.from !== undefined || holder !== target)) {
    throw invalidParameter(
      holder
        ? `The parameter RemoveFromVersionId can't be empty or differ. Staging label ${stage} is currently attached to version ${holder.id}, so you must explicitly reference that version in RemoveFromVersionId.`
        : `Staging label ${stage} is not attached to version ${ids.from}.`,
    );
  }
  if (stage === CURRENT && !target) {
    throw invalidParameter(
      `You can only move staging label ${CURRENT} to a different secret version. It can't be completely removed.`,
    );
  }
  moveStage(secret, stage, target);
}

function moveStage(secret: Secret, stage: string, target: SecretVersion | undefined): void {
  const holder = findStage(secret, stage);
  if (holder === target) return;
  if (holder) holder.stages = holder.stages.filter((each) => each !== stage);
  target?.stages.push(stage);
  if (stage === CURRENT && holder) moveStage(secret, PREVIOUS, holder);
  if (secret.versions.flatMap((version) => version.stages).length > MAX_STAGES) {
    throw new ApiError('LimitExceededException', `A secret can have at most ${MAX_STAGES} staging labels.`);
  }
}
