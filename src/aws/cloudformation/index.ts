import type { Collection } from '../../store/collection.ts';
import type { Service } from '../service.ts';
import { CustomAnswers } from './custom/given-answers.ts';
import { CustomRequests } from './custom/requests.ts';
import { cdkMetadata } from './resources/cdk-metadata.ts';
import { type Macro, macro } from './resources/macro.ts';
import { stack } from './resources/stack.ts';
import { waitCondition, waitConditionHandle } from './resources/wait-condition.ts';
import { WaitHandles } from './wait-handles.ts';

interface Members {
  customAnswers: CustomAnswers;
  customRequests: CustomRequests;
  /** The macros, by region and name. */
  macros: Collection<Macro>;
  waitHandles: WaitHandles;
}

export const cloudFormationService: Service<Members> = {
  name: 'cloudformation',
  create: (context) => ({
    customAnswers: new CustomAnswers(context.store),
    customRequests: new CustomRequests(context),
    macros: context.store.collection('macros'),
    waitHandles: new WaitHandles(context),
  }),
  api: async (engine) => (await import('./api/api.ts')).cloudFormationApi(engine),
  givens: async (request, services, engine) => (await import('./given.ts')).prepareGivens(request, services, engine),
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::CDK::Metadata': cdkMetadata,
    'AWS::CloudFormation::Macro': macro,
    'AWS::CloudFormation::Stack': stack,
    'AWS::CloudFormation::WaitCondition': waitCondition,
    'AWS::CloudFormation::WaitConditionHandle': waitConditionHandle,
  },
};
