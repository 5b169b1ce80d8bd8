import type { Service } from '../service.ts';
import { subscription } from './resources/subscription.ts';
import { topic, topicPolicy } from './resources/topic.ts';
import { Sns } from './sns.ts';

export const snsService: Service<{ sns: Sns }> = {
  name: 'sns',
  create: (context, services) => ({ sns: new Sns(context, services) }),
  api: async () => (await import('./api/api.ts')).snsApi,
  givens: async (request, services) => (await import('./given.ts')).prepareGivens(request, services),
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::SNS::Subscription': subscription,
    'AWS::SNS::Topic': topic,
    'AWS::SNS::TopicPolicy': topicPolicy,
  },
};
