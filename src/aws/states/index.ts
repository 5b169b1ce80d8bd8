import type { Service } from '../service.ts';
import { stateMachine } from './state-machine.ts';
import { States } from './states.ts';

export const statesService: Service<{ states: States }> = {
  name: 'states',
  create: (context, services) => ({ states: new States(context, services) }),
  start: ({ states }) => states.resume(),
  close: ({ states }) => states.close(),
  api: async () => (await import('./api.ts')).statesApi,
  permissions: async () => (await import('./permissions.ts')).permissions,
  types: { 'AWS::StepFunctions::StateMachine': stateMachine },
};
