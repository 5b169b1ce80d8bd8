import type { Permissions, PermissionsByType } from '../common/resources/permissions.ts';
import { MAX_NAME_LENGTH } from './state-machine.ts';

const stateMachine: Permissions<{ StateMachineName?: string; RoleArn: string }> = {
  create(needs) {
    const { StateMachineName: name = needs.resource.generateName(MAX_NAME_LENGTH), RoleArn } = needs.properties;
    needs.addTagged('states:CreateStateMachine', { arn: needs.arn('states', `stateMachine:${name}`) });
    needs.passRole(RoleArn, 'states', 'RoleArn');
  },
  update: (needs) => needs.addIfOthersChanged('states:UpdateStateMachine', needs.own(needs.id)),
  delete: (needs) => needs.add('states:DeleteStateMachine', needs.own(needs.id)),
};

export const permissions: PermissionsByType = { 'AWS::StepFunctions::StateMachine': stateMachine };
