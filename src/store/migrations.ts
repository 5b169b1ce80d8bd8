import type Database from 'libsql';
import { HostError } from '../lib/host-error.ts';
import { newSealingKey, seal } from './sealing.ts';

/** An SQL statement, or a function for what SQL cannot do. */
type Step = string | ((database: Database.Database) => void);

const TO_FORMAT_1 = [
  `CREATE TABLE documents (
     position INTEGER PRIMARY KEY,
     collection TEXT NOT NULL,
     scope TEXT NOT NULL,
     key TEXT NOT NULL,
     body TEXT NOT NULL
   )`,
  'CREATE UNIQUE INDEX documents_by_key ON documents (collection, scope, key)',
];

const TO_FORMAT_2: Step[] = [
  sealStackSecrets,
  // A guest's reports are counted by kind, under its id. The single count for all kinds had no scope.
  `DELETE FROM documents WHERE collection = 'guest-report-counts' AND scope = ''`,
  // A stack remembers its file. The console's files have a name but no folder, and so count as none.
  `UPDATE documents SET body = json_set(body, '$.file', body ->> '$.definition.origin.file')
   WHERE collection = 'stacks' AND body ->> '$.parent' IS NULL AND body ->> '$.definition.origin.file' GLOB '/*/*'`,
  // An instance records that its guest was made. One that failed to start for another reason may never have had one.
  `UPDATE documents SET body = json_set(body, '$.disk', 'made')
   WHERE collection = 'ec2.instance' AND body ->> '$.image' IS NOT NULL
     AND body ->> '$.state' IN ('running', 'stopping', 'stopped')
     AND (body ->> '$.stateReason.code' IS NOT 'Server.InternalError'
          OR body ->> '$.stateReason.message' LIKE 'Its container %')`,
  // What stacks have retained is recorded. Until now only their events told of it.
  `INSERT OR REPLACE INTO documents (collection, scope, key, body)
   SELECT 'retained-resources', stack.body ->> '$.region', (event.body ->> '$.type') || ' ' || (event.body ->> '$.physicalId'),
     json_object('region', stack.body ->> '$.region', 'stackName', stack.body ->> '$.name', 'type', event.body ->> '$.type',
       'physicalId', event.body ->> '$.physicalId', 'logicalId', event.body ->> '$.logicalId')
   FROM documents AS event JOIN documents AS stack ON stack.collection = 'stacks' AND stack.key = event.scope
   WHERE event.collection = 'stack-events' AND event.body ->> '$.status' = 'DELETE_SKIPPED'
   ORDER BY event.position`,
  // A resource says that it is only recorded, so that its type can become real. Until now only its notice did.
  `UPDATE documents SET body = json_set(body, '$.recorded', json('true'))
   WHERE collection IN ('resources', 'retired-resources') AND body ->> '$.id' IN
     (SELECT body ->> '$.recordId' FROM documents WHERE collection = 'stack-notices' AND body ->> '$.kind' = 'recorded')`,
  // Functions stay recorded. Lambda needs their names, for the versions and permissions that they may yet be given.
  `INSERT OR IGNORE INTO documents (collection, scope, key, body)
   SELECT 'lambda.recorded-functions', '', body ->> '$.physicalId', 'true' FROM documents
   WHERE collection = 'resources' AND body ->> '$.type' = 'AWS::Lambda::Function' AND body ->> '$.physicalId' IS NOT NULL`,
  // Documents stay recorded too, and so does an association that is later made with one.
  `INSERT OR IGNORE INTO documents (collection, scope, key, body)
   SELECT 'ssm.recorded-documents', '', body ->> '$.physicalId', 'true' FROM documents
   WHERE collection = 'resources' AND body ->> '$.type' = 'AWS::SSM::Document' AND body ->> '$.physicalId' IS NOT NULL`,
  // Keys and certificates did not have to exist. Those that were recorded or named are still found.
  `INSERT OR IGNORE INTO documents (collection, scope, key, body)
   SELECT 'kms.recorded', '', member.atom, 'true' FROM documents, json_tree(body) AS member
   WHERE collection IN ('resources', 'secrets.secrets', 'ssm.parameters') AND member.type = 'text'
     AND (member.key IN ('KmsKeyId', 'kmsKeyId', 'keyId')
          OR member.fullkey = '$.physicalId' AND body ->> '$.type' IN ('AWS::KMS::Key', 'AWS::KMS::Alias'))`,
  `INSERT OR IGNORE INTO documents (collection, scope, key, body)
   SELECT 'acm.certificates', '', body ->> '$.physicalId', json_object('arn', body ->> '$.physicalId', 'domains', json_array())
   FROM documents WHERE collection = 'resources' AND body ->> '$.type' = 'AWS::CertificateManager::Certificate'
     AND body ->> '$.physicalId' IS NOT NULL`,
  // A file system records that its volume was made, which happened once a router served one of its mount targets.
  `INSERT OR REPLACE INTO documents (collection, scope, key, body)
   SELECT 'efs.volume', '', body ->> '$.fileSystemId', '"made"' FROM documents
   WHERE collection = 'efs.mount-target'
     AND body ->> '$.vpcId' IN (SELECT key FROM documents WHERE collection = 'ec2.router')`,
];

/** Entry N holds the steps that take a store from format N to N + 1. A released entry is never edited. */
const MIGRATIONS = [TO_FORMAT_1, TO_FORMAT_2];

export const FORMAT_VERSION = MIGRATIONS.length;

export function migrate(database: Database.Database, file: string): void {
  database.exec('BEGIN EXCLUSIVE');
  const { user_version: version } = database.prepare('PRAGMA user_version').get() as { user_version: number };
  if (version > FORMAT_VERSION) {
    throw new HostError(
      `${file} has format ${version}, and this release of Stackyard reads up to format ${FORMAT_VERSION}.`,
      'Upgrade Stackyard, or set STACKYARD_HOME to another folder.',
    );
  }
  for (const step of MIGRATIONS.slice(version).flat()) {
    if (typeof step === 'string') database.exec(step);
    else step(database);
  }
  database.exec(version < FORMAT_VERSION ? `PRAGMA user_version = ${FORMAT_VERSION}; COMMIT` : 'COMMIT');
  // Format 1 left what it deleted, secrets too, in its free pages.
  if (version === 1) database.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)');
}

/** Format 1 kept the secrets that it masks as plain text. */
function sealStackSecrets(database: Database.Database): void {
  const insert = database.prepare('INSERT OR IGNORE INTO documents (collection, scope, key, body) VALUES (?, ?, ?, ?)');
  const rows = database.prepare(`SELECT scope, body FROM documents WHERE collection = 'stack-secrets'`).all();
  const keys = new Map<string, string>();
  for (const { scope: rootId, body } of rows as { scope: string; body: string }[]) {
    const key = keys.get(rootId) ?? newSealingKey();
    keys.set(rootId, key);
    const sealed = seal(key, JSON.parse(body) as string);
    insert.run(['sealing-keys', '', rootId, JSON.stringify({ rootId, key })]);
    insert.run(['sealed-secrets', rootId, sealed, JSON.stringify({ sealed })]);
  }
  database.exec(`DELETE FROM documents WHERE collection = 'stack-secrets'`);
}
