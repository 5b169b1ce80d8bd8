import { randomUUID } from 'node:crypto';
import type { Database } from '../../services/rds/model.ts';
import { randomPassword } from '../../services/secrets/passwords.ts';
import { addVersion } from '../../services/secrets/versions.ts';
import type { Services } from '../../services/services.ts';

const PASSWORD_RULES = { PasswordLength: 28, ExcludeCharacters: '/@"\'\\`' };

/** Gives the database a secret if RDS is to manage its password, and takes it away if not. */
export function withSecret(services: Services, database: Database): Database {
  const { rds, secrets } = services;
  const { ManageMasterUserPassword, MasterUsername: username } = database.settings;
  if (!ManageMasterUserPassword) {
    destroySecret(services, database);
    return rds.save(database, { secretArn: undefined });
  }
  if (database.secretArn) return database;
  const secret = secrets.draft(database.region, `rds!db-${randomUUID()}`);
  addVersion(secret, randomUUID(), { text: JSON.stringify({ username, password: randomPassword(PASSWORD_RULES) }) });
  const arn = rds.arn(database.region, 'db', database.id);
  secrets.save({ ...secret, tags: [{ Key: 'aws:rds:primaryDBInstanceArn', Value: arn }] });
  return rds.save(database, { secretArn: secret.arn });
}

export function passwordOf({ secrets }: Services, { region, secretArn = '' }: Database): string {
  return (JSON.parse(secrets.reveal(region, { secretId: secretArn })) as { password: string }).password;
}

export function destroySecret({ secrets }: Services, { region, secretArn }: Database): void {
  const secret = secretArn && secrets.find(region, secretArn);
  if (secret) secrets.destroy(secret);
}
