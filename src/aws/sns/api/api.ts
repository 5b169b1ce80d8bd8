import { defineApi } from '../../../api/service-api.ts';
import { publishActions } from './publish.ts';
import { subscriptionActions } from './subscriptions.ts';
import { topicActions } from './topics.ts';

export const snsApi = defineApi({
  name: 'sns',
  protocol: 'query',
  version: '2010-03-31',
  xmlNamespace: 'http://sns.amazonaws.com/doc/2010-03-31/',
  actions: [...topicActions, ...subscriptionActions, ...publishActions],
});
