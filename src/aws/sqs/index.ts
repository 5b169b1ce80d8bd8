import type { Service } from '../service.ts';
import { queue, queuePolicy } from './resources/queue.ts';
import { Sqs } from './sqs.ts';

export const sqsService: Service<{ sqs: Sqs }> = {
  name: 'sqs',
  create: (context) => ({ sqs: new Sqs(context) }),
  api: async () => (await import('./api/api.ts')).sqsApi,
  givens: async (request, services) => (await import('./given.ts')).prepareGivens(request, services),
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::SQS::Queue': queue,
    'AWS::SQS::QueuePolicy': queuePolicy,
  },
};
