import type { Json } from '../../protocol/json.ts';
import { partitionOf, urlSuffixOf } from '../../protocol/regions.ts';
import type { PseudoParameters } from '../model.ts';

export const PSEUDO_PARAMETERS = new Map<string, (pseudo: PseudoParameters) => Json | undefined>([
  ['AWS::AccountId', (pseudo) => pseudo.accountId],
  ['AWS::NotificationARNs', (pseudo) => pseudo.notificationArns],
  ['AWS::NoValue', () => undefined],
  ['AWS::Partition', (pseudo) => partitionOf(pseudo.region)],
  ['AWS::Region', (pseudo) => pseudo.region],
  ['AWS::StackId', (pseudo) => pseudo.stackId],
  ['AWS::StackName', (pseudo) => pseudo.stackName],
  ['AWS::URLSuffix', (pseudo) => urlSuffixOf(pseudo.region)],
]);
