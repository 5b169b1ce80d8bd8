import type { ApiError } from '../../lib/api-error.ts';
import { invalidValue } from '../../lib/api-error.ts';
import { isNumberBetween } from '../common/constraints.ts';
import { invalidCombination } from '../ec2/errors.ts';
import { type Engine, engineOf, sourceOf } from './engines.ts';
import type { DatabaseRequest } from './model.ts';

const PORTS = { first: 1150, last: 65_535 };
const SHORTEST_PASSWORD = 8;
const LONGEST_NAME = 64;
/** The smallest size in GiB, by storage type. */
const LEAST_STORAGE = new Map([
  ['standard', 5],
  ['gp2', 5],
  ['gp3', 20],
  ['io1', 100],
  ['io2', 100],
]);
const MOST_STORAGE = 65_536;
export const DEFAULT_STORAGE_TYPE = 'gp2';
const WORD = /^[a-z]\w*$/i;

export function checkIdentifier(parameter: string, name: string, longest: number): void {
  if (/^[a-z](-?[a-z0-9])*$/i.test(name) && name.length <= longest) return;
  throw invalidValue(
    `The parameter ${parameter} is not a valid identifier. Identifiers must begin with a letter; must contain only ASCII letters, digits, and hyphens; and must not end with a hyphen or contain two consecutive hyphens.`,
  );
}

/** Refuses the settings that RDS would, leaving aside where the instance goes. A password is checked if there is one. */
export function checkRequest(request: DatabaseRequest, { needsPassword }: { needsPassword: boolean }): void {
  const { DBInstanceClass, Port, MultiAZ, AvailabilityZone, BackupRetentionPeriod = 1 } = request;
  const engine = engineOf(request);
  if (Port && !isNumberBetween(Port, PORTS.first, PORTS.last)) {
    throw invalidValue(`Invalid endpoint port ${Port}. Valid range is ${PORTS.first}-${PORTS.last}.`);
  }
  if (MultiAZ && AvailabilityZone) {
    throw invalidCombination('Requesting a specific availability zone is not valid for Multi-AZ instances.');
  }
  if (BackupRetentionPeriod < 0 || BackupRetentionPeriod > 35) {
    throw invalidValue(
      `Invalid backup retention period: ${BackupRetentionPeriod}. Retention period must be between 0 and 35.`,
    );
  }
  if (DBInstanceClass && !/^db\.(serverless|[a-z][\w-]*\.[\w.-]+)$/.test(DBInstanceClass)) {
    throw invalidValue(`Invalid DB Instance class: ${DBInstanceClass}`);
  }
  // Store format 1 has databases that name a snapshot and were never restored, so they inherited no user.
  if (sourceOf(request) || (request.DBSnapshotIdentifier && !request.MasterUsername)) return;
  provided('DBInstanceClass', DBInstanceClass);
  checkStorage(request);
  checkNames(request, engine);
  if (needsPassword || request.MasterUserPassword) checkPassword(request, engine);
}

/** A volume never shrinks, and grows by a tenth at least. */
export function checkResizing(request: DatabaseRequest, current: number): void {
  const size = Number(request.AllocatedStorage);
  const least = current + Math.ceil(current / 10);
  if (size === current || size >= least) return;
  throw invalidStorage(request, `The database has ${current} GiB. Keep that, or raise it to ${least} or more.`);
}

function checkStorage(request: DatabaseRequest): void {
  const { AllocatedStorage = '0', StorageType = DEFAULT_STORAGE_TYPE } = request;
  const least = LEAST_STORAGE.get(StorageType);
  if (least === undefined) throw invalidValue(`Invalid storage type: ${StorageType}`);
  const size = Number(AllocatedStorage);
  if (Number.isInteger(size) && size >= least && size <= MOST_STORAGE) return;
  throw invalidStorage(request, `Set AllocatedStorage to between ${least} and ${MOST_STORAGE}.`);
}

export function invalidStorage(request: DatabaseRequest, explanation: string): ApiError {
  const { AllocatedStorage = '0', StorageType = DEFAULT_STORAGE_TYPE, Engine = '' } = request;
  return invalidCombination(
    `Invalid storage size for engine name ${Engine.toLowerCase()} and storage type ${StorageType}: ${AllocatedStorage}`,
    explanation,
  );
}

function checkNames({ MasterUsername, DBName }: DatabaseRequest, engine: Engine): void {
  const user = provided('MasterUsername', MasterUsername);
  if (!WORD.test(user) || user.length > engine.longestUser) {
    throw invalidValue(
      'Invalid master user name',
      `It is a letter and then letters, digits or underscores, at most ${engine.longestUser} in all.`,
    );
  }
  if (engine.reservedUsers?.includes(user.toLowerCase())) {
    throw invalidValue(`MasterUsername ${user} cannot be used as it is a reserved word used by the engine`);
  }
  if (!DBName) return;
  if (!WORD.test(DBName) || DBName.length > (engine.longestName ?? LONGEST_NAME)) {
    throw invalidValue('DBName must begin with a letter and contain only alphanumeric characters.');
  }
  if (engine.reservedNames?.includes(DBName.toLowerCase())) {
    throw invalidValue(`DBName ${DBName} cannot be used. It is a reserved word for this engine.`);
  }
}

function checkPassword({ MasterUserPassword, ManageMasterUserPassword }: DatabaseRequest, engine: Engine): void {
  if (ManageMasterUserPassword) {
    if (!MasterUserPassword) return;
    throw invalidValue(
      'MasterUserPassword and ManageMasterUserPassword are mutually exclusive. Specify only one of these parameters.',
    );
  }
  const password = provided('MasterUserPassword', MasterUserPassword);
  const invalid = 'The parameter MasterUserPassword is not a valid password';
  if (password.length < SHORTEST_PASSWORD) {
    throw invalidValue(`${invalid} because it is shorter than ${SHORTEST_PASSWORD} characters.`);
  }
  if (password.length > engine.longestPassword) {
    throw invalidValue(`${invalid} because it is longer than ${engine.longestPassword} characters.`);
  }
  if (/[^!-~]|[/@"]/.test(password)) {
    throw invalidValue(`${invalid}. Only printable ASCII characters besides '/', '@', '"', ' ' may be used.`);
  }
}

function provided(parameter: string, value: string | undefined): string {
  if (value) return value;
  throw invalidValue(`The parameter ${parameter} must be provided and must not be blank.`);
}
