import { resourceSchema } from '../schemas/resource-schemas.ts';
import { assumingSignals } from './assume-signals.ts';
import { autoScalingTypes } from './autoscaling/types.ts';
import { cloudFormationTypes } from './cloudformation/types.ts';
import { custom } from './custom.ts';
import { ec2Types } from './ec2/types.ts';
import { efsTypes } from './efs/types.ts';
import type { Handler, Handlers } from './handler.ts';
import { iamTypes } from './iam/types.ts';
import { loadBalancingTypes } from './load-balancing/types.ts';
import { messagingTypes } from './messaging/types.ts';
import { rdsTypes } from './rds/types.ts';
import { recorded } from './recorded.ts';
import { route53Types } from './route53/types.ts';
import { s3Types } from './s3/types.ts';
import { secretsTypes } from './secrets/types.ts';
import { ssmTypes } from './ssm/types.ts';

/** The types that behave. */
export const REAL_TYPES: Handlers = {
  ...autoScalingTypes,
  ...cloudFormationTypes,
  ...ec2Types,
  ...efsTypes,
  ...iamTypes,
  ...loadBalancingTypes,
  ...messagingTypes,
  ...rdsTypes,
  ...route53Types,
  ...s3Types,
  ...secretsTypes,
  ...ssmTypes,
};

export function handlerFor(type: string, { boot }: { boot: boolean }): Handler<unknown> {
  const isCustom = type === 'AWS::CloudFormation::CustomResource' || !resourceSchema(type);
  const handler = REAL_TYPES[type] ?? (isCustom ? custom : recorded);
  return boot ? handler : assumingSignals(handler);
}
