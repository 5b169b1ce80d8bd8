import { invalidCombination } from '../ec2/errors.ts';
import { isOfSeries } from './engines.ts';
import type { DatabaseRequest, ParameterGroup } from './model.ts';

// This file checks a DB parameter group against its database, and turns it into the server's options.

/** The parameters that clients notice. The rest size memory for RDS's machines, name files, or exist only on RDS. */
const APPLIED = new Set(
  `character_set_server collation_server event_scheduler explicit_defaults_for_timestamp group_concat_max_len
  interactive_timeout local_infile log_bin_trust_function_creators max_allowed_packet max_connections read_only
  require_secure_transport sql_mode transaction_isolation wait_timeout
  client_encoding datestyle default_transaction_isolation idle_in_transaction_session_timeout lock_timeout
  search_path statement_timeout timezone`.split(/\s+/),
);

/** A value with braces is a formula that RDS works out from the instance's class. */
export function isApplied([name, value]: [string, string]): boolean {
  return APPLIED.has(name) && /^[ -z]*$/.test(value);
}

/** Both servers take a parameter as a long option. */
export function serverOptions(port: number, group: ParameterGroup | undefined): string[] {
  const applied = Object.entries(group?.parameters ?? {}).filter(isApplied);
  return [`--port=${port}`, ...applied.map(([name, value]) => `--${name}=${value}`)];
}

export function checkFamily({ name, family }: ParameterGroup, { Engine, EngineVersion }: DatabaseRequest): void {
  if (!Engine) return;
  const [, engine, series = ''] = /^(.*?)-?([\d.]*)$/.exec(family.toLowerCase()) ?? [];
  const isSameSeries = !EngineVersion || isOfSeries(EngineVersion, series.replace(/\.0$/, ''));
  if (engine === Engine.toLowerCase() && isSameSeries) return;
  throw invalidCombination(
    `The parameter group ${name} with DBParameterGroupFamily ${family} can't be used for this instance.`,
    `The instance runs ${Engine} ${EngineVersion ?? ''}`.trim() + '.',
  );
}
