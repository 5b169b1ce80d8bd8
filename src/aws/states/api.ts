import type * as sfn from '@aws-sdk/client-sfn';
import { StartExecution$ } from '@aws-sdk/client-sfn';
import { action, defineApi } from '../../api/service-api.ts';

const startExecution = action<sfn.StartExecutionInput, sfn.StartExecutionOutput>(
  StartExecution$,
  ({ stateMachineArn = '', name, input = '{}' }, { services, request }) => {
    const origin = services.lambda.callerOf(request.instanceId)?.origin;
    return { executionArn: services.states.start(stateMachineArn, input, { name, origin }), startDate: new Date() };
  },
  { resources: ({ stateMachineArn = '' }) => [stateMachineArn] },
);

export const statesApi = defineApi({
  name: 'states',
  protocol: 'json-1.0',
  version: '2016-11-23',
  actions: [startExecution],
});
