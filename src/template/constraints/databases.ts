import type { Inspection } from './inspection.ts';
import { inspectDatabaseClass, inspectEngine, inspectEngineVersion } from './offerings.ts';

// These are the rules that RDS's API reference and user guide state in prose.

const COMBINATION = 'property-combination';

/** An instance or cluster with one of these takes its storage, engine and users from there. */
const SOURCES = [
  'DBClusterSnapshotIdentifier',
  'DBSnapshotIdentifier',
  'GlobalClusterIdentifier',
  'ReplicationSourceIdentifier',
  'SnapshotIdentifier',
  'SourceDBClusterIdentifier',
  'SourceDBInstanceAutomatedBackupsArn',
  'SourceDBInstanceIdentifier',
  'SourceDbClusterResourceId',
  'SourceDbiResourceId',
];

export function inspectDbInstance(at: Inspection): void {
  inspectDatabaseClass(at);
  inspectWindows(at);
  inspectMonitoring(at);
  if (!at.lacks(...SOURCES)) return;
  if (!at.lacks('DBClusterIdentifier')) return inspectClusterMember(at);
  inspectEngineVersion(at);
  inspectStorage(at);
  inspectEncryption(at);
  inspectEngineOptions(at);
}

export function inspectDbCluster(at: Inspection): void {
  inspectEngine(at, ['aurora-mysql', 'aurora-postgresql', 'mysql', 'postgres', 'neptune']);
  inspectWindows(at);
  inspectMonitoring(at);
  if (!at.lacks(...SOURCES)) return;
  inspectEngineVersion(at);
  inspectEncryption(at);
  const needed = at.isOff('ManageMasterUserPassword') ? ['MasterUsername', 'MasterUserPassword'] : ['MasterUsername'];
  for (const name of needed.filter((each) => at.lacks(each) && at.lacks('MasterUserAuthenticationType'))) {
    const message = `The parameter ${name} must be provided and must not be blank.`;
    at.refuse(COMBINATION, name, message, `A cluster that has no snapshot or source needs ${name}.`);
  }
  const password = at.text('MasterUserPassword');
  if (password !== undefined && /^.{0,7}$|[^!-~]|[/@"]/.test(password)) {
    const message = 'The parameter MasterUserPassword is not a valid password.';
    const explanation = 'MasterUserPassword is 8 or more printable ASCII characters, without /, @, " or spaces.';
    at.refuse('property-value', 'MasterUserPassword', message, explanation);
  }
}

function inspectClusterMember(at: Inspection): void {
  if (!at.has('DBClusterIdentifier')) return;
  const settings = { MasterUserPassword: 'master user password', VPCSecurityGroups: 'vpc security group' };
  for (const [name, words] of Object.entries(settings).filter(([each]) => at.has(each))) {
    const message = `The requested DB Instance will be a member of a DB Cluster. Set ${words} for the DB Cluster.`;
    at.refuse(COMBINATION, name, message, `A cluster's member takes ${name} from its cluster. Set it there.`);
  }
}

const LEAST_IOPS = 1000;
/** The most IOPS for each GiB, by storage type. The least is a half. */
const MOST_IOPS_RATIO = { io1: 50, io2: 1000 };

function inspectStorage(at: Inspection): void {
  const [size, iops, throughput] = [at.number('AllocatedStorage'), at.number('Iops'), at.number('StorageThroughput')];
  const engine = at.text('Engine')?.toLowerCase() ?? '';
  const type = at.lacks('StorageType') && iops > 0 ? 'io1' : at.text('StorageType');
  if (type === 'io1' || type === 'io2') {
    const ratio = iops / size;
    if (at.lacks('Iops')) {
      const message = `The storage type ${type} requires iops to be specified.`;
      at.refuse(COMBINATION, 'StorageType', message, `This StorageType needs Iops, of ${LEAST_IOPS} or more.`);
    } else if (iops < LEAST_IOPS) {
      const message = `Invalid iops value for engine name ${engine} and storage type ${type}: ${iops}`;
      at.refuse(COMBINATION, 'Iops', message, `Iops must be at least ${LEAST_IOPS}.`);
    } else if (ratio < 0.5 || ratio > MOST_IOPS_RATIO[type]) {
      const message = `Invalid iops to storage (GB) ratio for engine name ${engine} and storage type ${type}: ${ratio.toFixed(4)}`;
      at.refuse(
        COMBINATION,
        'Iops',
        message,
        `Iops must be from 0.5 to ${MOST_IOPS_RATIO[type]} times AllocatedStorage.`,
      );
    }
  } else if (type === 'gp3') {
    const least = engine.includes('oracle') ? 200 : 400;
    if ((iops > 0 || throughput > 0) && size < least && /^(mysql|mariadb|postgres|db2|oracle)/.test(engine)) {
      const name = iops > 0 ? 'Iops' : 'StorageThroughput';
      const message = `You can't specify IOPS or storage throughput for engine ${engine} and a storage size less than ${least}.`;
      at.refuse(
        COMBINATION,
        name,
        message,
        `Below ${least} GiB, gp3 storage has a fixed performance. Leave ${name} out.`,
      );
    }
  } else if ((type === 'gp2' || type === 'standard') && iops > 0) {
    const message = `You can't specify IOPS with the storage type ${type}.`;
    at.refuse(COMBINATION, 'Iops', message, 'Iops needs a StorageType of io1, io2 or gp3.');
  }
  if (throughput > 0 && /^(standard|gp2|io1|io2)$/.test(type ?? '')) {
    const message = `You can't specify storage throughput with the storage type ${type}.`;
    at.refuse(COMBINATION, 'StorageThroughput', message, 'StorageThroughput needs a StorageType of gp3.');
  }
  const most = at.number('MaxAllocatedStorage');
  if (most > 0 && most < size) {
    const message = 'Max storage size must be greater than storage size';
    at.refuse(COMBINATION, 'MaxAllocatedStorage', message, 'MaxAllocatedStorage must be above AllocatedStorage.');
  }
}

function inspectEncryption(at: Inspection): void {
  if (!at.has('KmsKeyId') || !at.isOff('StorageEncrypted') || at.text('Engine')?.startsWith('custom-')) return;
  const message = "You can't specify a KMS key when storage encryption is not enabled.";
  at.refuse(COMBINATION, 'KmsKeyId', message, 'KmsKeyId needs StorageEncrypted to be true.');
}

const MYSQL = { licence: 'general-public-license', foreignLogs: ['postgresql', 'upgrade'] };
const OPEN_ENGINES = new Map([
  ['mysql', MYSQL],
  ['mariadb', MYSQL],
  ['postgres', { licence: 'postgresql-license', foreignLogs: ['audit', 'error', 'general', 'slowquery'] }],
]);

function inspectEngineOptions(at: Inspection): void {
  const engine = at.text('Engine')?.toLowerCase() ?? '';
  if (engine.startsWith('sqlserver') && at.has('DBName')) {
    const message = `DBName must be null for engine: ${engine}`;
    at.refuse(COMBINATION, 'DBName', message, 'RDS makes no first database in SQL Server. Leave DBName out.');
  }
  if (engine === 'sqlserver-ex' && at.is('MultiAZ', 'true')) {
    const message = `VPC Multi-AZ DB Instances are not available for engine: ${engine}`;
    at.refuse(COMBINATION, 'MultiAZ', message, 'The Express edition runs in one zone only.');
  }
  const isTiny = /^db\.t(2|3|4g)\.(micro|small)$/.test(at.text('DBInstanceClass') ?? '');
  if (isTiny && /^(mysql|mariadb)$/.test(engine) && at.is('EnablePerformanceInsights', 'true')) {
    const message = 'Performance Insights not supported for this configuration, please disable this feature.';
    const explanation = 'With this Engine, Performance Insights needs a DBInstanceClass of medium size or more.';
    at.refuse(COMBINATION, 'EnablePerformanceInsights', message, explanation);
  }
  const { licence, foreignLogs = [] } = OPEN_ENGINES.get(engine) ?? {};
  if (licence && at.has('LicenseModel') && !at.is('LicenseModel', licence)) {
    const message = `Invalid license model '${at.text('LicenseModel')}' for engine '${engine}'. Valid license models are: ${licence}`;
    at.refuse(COMBINATION, 'LicenseModel', message, `With this Engine, LicenseModel is ${licence}.`);
  }
  const logs = at.texts('EnableCloudwatchLogsExports').filter((log) => foreignLogs.includes(log));
  if (logs.length > 0) {
    const message = `You cannot use the log types '${logs.join(', ')}' with engine ${engine}. For supported log types, see the documentation.`;
    at.refuse(
      COMBINATION,
      'EnableCloudwatchLogsExports',
      message,
      `This Engine has no log named ${foreignLogs.join(' or ')}.`,
    );
  }
}

const MONITORING_INTERVALS = [0, 1, 5, 10, 15, 30, 60];

function inspectMonitoring(at: Inspection): void {
  const interval = at.number('MonitoringInterval');
  if (!Number.isNaN(interval) && !MONITORING_INTERVALS.includes(interval)) {
    const choices = MONITORING_INTERVALS.join(', ');
    const message = `Invalid monitoring interval, allowed values are ${choices}`;
    at.refuse('property-value', 'MonitoringInterval', message, `MonitoringInterval is one of ${choices}.`);
  } else if (interval > 0 && at.lacks('MonitoringRoleArn')) {
    const message = 'A MonitoringRoleARN value is required if you specify a MonitoringInterval value other than 0.';
    at.refuse(COMBINATION, 'MonitoringInterval', message, 'A MonitoringInterval above 0 needs MonitoringRoleArn.');
  } else if (interval === 0 && at.has('MonitoringRoleArn')) {
    const message =
      'You must specify a MonitoringInterval value other than 0 when you specify a MonitoringRoleARN value.';
    at.refuse(COMBINATION, 'MonitoringRoleArn', message, 'MonitoringRoleArn needs a MonitoringInterval above 0.');
  }
}

const DAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
const DAY = 24 * 60;
const SHORTEST_WINDOW = 30;

/** A window's start, in minutes from the start of its day or week, and its length. */
interface Window {
  start: number;
  minutes: number;
}

function inspectWindows(at: Inspection): void {
  const backup = windowOf(at, 'PreferredBackupWindow', 'backup', DAY);
  const maintenance = windowOf(at, 'PreferredMaintenanceWindow', 'maintenance', DAY * DAYS.length);
  if (!backup || !maintenance) return;
  const startsWithin = (one: Window, other: Window): boolean => modulo(one.start - other.start, DAY) < other.minutes;
  if (!startsWithin(backup, maintenance) && !startsWithin(maintenance, backup)) return;
  at.refuse(
    COMBINATION,
    'PreferredMaintenanceWindow',
    'The backup window and maintenance window must not overlap.',
    'PreferredMaintenanceWindow overlaps PreferredBackupWindow, which comes every day. Move one of them.',
  );
}

function windowOf(at: Inspection, name: string, kind: string, period: number): Window | undefined {
  const text = at.text(name);
  if (text === undefined) return undefined;
  const ends = text.split('-').map((time) => {
    const [, day, hours, minutes] =
      /^(?:([a-z]{3}):)?([01]?\d|2[0-3]):([0-5]\d)$/.exec(time.trim().toLowerCase()) ?? [];
    const days = period === DAY ? (day ? -1 : 0) : DAYS.indexOf(day ?? '');
    return days < 0 ? Number.NaN : days * DAY + Number(hours) * 60 + Number(minutes);
  });
  const [start = Number.NaN, end = Number.NaN] = ends;
  const minutes = modulo(end - start, period);
  if (ends.length !== 2 || Number.isNaN(minutes)) {
    const [format, example] =
      period === DAY ? ['hh24:mi-hh24:mi', '03:00-04:00'] : ['ddd:hh24:mi-ddd:hh24:mi', 'sun:05:00-sun:06:00'];
    const message = `Invalid ${kind} window format. Should be specified as a range ${format} (24H Clock UTC).`;
    at.refuse('property-value', name, message, `${name} is written like ${example}.`);
  } else if (minutes < SHORTEST_WINDOW) {
    const message = `The ${kind} window must be at least ${SHORTEST_WINDOW} minutes.`;
    at.refuse('property-value', name, message, `${name} must last ${SHORTEST_WINDOW} minutes or more.`);
  } else return { start, minutes };
  return undefined;
}

function modulo(number: number, divisor: number): number {
  return ((number % divisor) + divisor) % divisor;
}
