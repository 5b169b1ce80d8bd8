import type { Handlers } from '../handler.ts';
import { hostedZone } from './hosted-zone.ts';
import { recordSet } from './record-set.ts';
import { recordSetGroup } from './record-set-group.ts';

export const route53Types: Handlers = {
  'AWS::Route53::HostedZone': hostedZone,
  'AWS::Route53::RecordSet': recordSet,
  'AWS::Route53::RecordSetGroup': recordSetGroup,
};
