import { type NoticeKind, type Resource, ResourceFailure } from '../../../engine/contract.ts';
import { ignoredIfSet, lenient } from '../../common/resources/notices.ts';
import { engineOf, isOfSeries, SYSTEMS, sourceOf } from '../engines.ts';
import type { DatabaseRequest } from '../model.ts';

const RETIRED_CLASS = /^db\.(t[12]|m[1-4]|r[34]|cr1)\./;

const WITHOUT_EFFECT = new Map([
  ['PubliclyAccessible', 'a database is reached only from its VPC'],
  ['EnableIAMDatabaseAuthentication', 'users log in with passwords only'],
  ['OptionGroupName', 'the server has no options'],
  ['Domain', 'users log in with passwords only'],
]);

/** Says where the database is not what AWS would give. A strict stack is refused another engine or version. */
export function noteDifferences(resource: Resource<unknown>, properties: DatabaseRequest, boots: boolean): void {
  const { Engine = '', EngineVersion, DBInstanceClass = '' } = properties;
  const { system } = engineOf(properties);
  if (RETIRED_CLASS.test(DBInstanceClass)) {
    lenient(
      resource,
      'retired-db-class',
      'DBInstanceClass',
      `RDS no longer makes instances of the class ${DBInstanceClass}.`,
    );
  }
  const differ = (kind: NoticeKind, property: string, message: string): void => {
    const path = ['Properties', property];
    if (!resource.stack.strict) return resource.notice({ ...kind, message, path });
    throw new ResourceFailure(`Stackyard refuses this database in a strict stack. ${message}`, { path });
  };
  if (!system) {
    const source = sourceOf(properties);
    const reason = source
      ? `Stackyard has no clusters, replicas or automated backups (${source})`
      : `Stackyard cannot run ${Engine}`;
    return differ(
      { kind: 'lenient', name: 'database-without-server' },
      source ?? 'Engine',
      `${reason}. This database has no server, and its endpoint does not resolve.`,
    );
  }
  if (!boots) return;
  ignoredIfSet(resource, properties, WITHOUT_EFFECT);
  const { title, engine, version } = SYSTEMS[system];
  const isSameEngine = Engine.toLowerCase() === engine;
  if (isSameEngine && isOfSeries(EngineVersion ?? '', version)) return;
  const asked = EngineVersion ? `${Engine} ${EngineVersion}` : `RDS's default version of ${Engine}`;
  differ(
    { kind: 'stand-in' },
    isSameEngine && EngineVersion ? 'EngineVersion' : 'Engine',
    `${asked} is played by ${title} ${version}.`,
  );
}
