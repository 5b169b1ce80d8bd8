import type { Outcome } from '../../protocol/control/control.ts';
import { connect } from '../connection/connect.ts';
import { seenFromHere } from '../connection/shared-server.ts';
import { describeDiagnosis } from '../render/outcome.ts';
import { plain } from '../render/text.ts';

export async function why(name: string, { region, json }: { region?: string; json?: boolean }): Promise<void> {
  const client = await connect();
  const outcome = seenFromHere(client, await client.get<Outcome>('why', { name, region }));
  if (json) return console.log(JSON.stringify(outcome, null, 2));
  const causes = outcome.diagnosis.map((diagnosis) => describeDiagnosis(outcome.stack, diagnosis));
  const report = [
    `${outcome.stack} is in ${outcome.status}.${causes.length > 0 ? '' : ' Nothing has failed.'}`,
    ...causes,
    ...(outcome.advice ? [outcome.advice] : []),
  ].join('\n\n');
  console.log(process.stdout.isTTY ? report : plain(report));
}
