import type { Handlers } from '../handler.ts';
import { cdkMetadata } from './cdk-metadata.ts';
import { stack } from './stack.ts';
import { waitCondition } from './wait-condition.ts';
import { waitConditionHandle } from './wait-condition-handle.ts';

export const cloudFormationTypes: Handlers = {
  'AWS::CDK::Metadata': cdkMetadata,
  'AWS::CloudFormation::Stack': stack,
  'AWS::CloudFormation::WaitCondition': waitCondition,
  'AWS::CloudFormation::WaitConditionHandle': waitConditionHandle,
};
