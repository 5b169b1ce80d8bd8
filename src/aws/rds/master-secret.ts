import { randomUUID } from 'node:crypto';
import { randomPassword } from '../secrets/passwords.ts';
import type { Secrets } from '../secrets/secrets.ts';
import { addVersion } from '../secrets/versions.ts';
import type { Database } from './model.ts';

// This file keeps the secret that holds a database's password under `ManageMasterUserPassword`.

const PASSWORD_RULES = { PasswordLength: 28, ExcludeCharacters: '/@"\'\\`' };

/** Makes the database's secret if RDS is to manage its password, and destroys it if not. Gives the secret's ARN. */
export function syncSecret(secrets: Secrets, database: Database, databaseArn: string): string | undefined {
  const { ManageMasterUserPassword, MasterUsername: username } = database.settings;
  if (!ManageMasterUserPassword) {
    destroySecret(secrets, database);
    return undefined;
  }
  if (database.secretArn) return database.secretArn;
  const secret = secrets.draft(database.region, `rds!db-${randomUUID()}`);
  addVersion(secret, randomUUID(), { text: JSON.stringify({ username, password: randomPassword(PASSWORD_RULES) }) });
  secrets.save({ ...secret, tags: [{ Key: 'aws:rds:primaryDBInstanceArn', Value: databaseArn }] });
  return secret.arn;
}

/** Gives the password in the database's secret, if it has one. */
export function managedPassword(secrets: Secrets, { region, secretArn }: Database): string | undefined {
  return secretArn && (JSON.parse(secrets.reveal(region, { secretId: secretArn })) as { password: string }).password;
}

export function destroySecret(secrets: Secrets, { region, secretArn }: Database): void {
  const secret = secretArn && secrets.find(region, secretArn);
  if (secret) secrets.destroy(secret);
}
