import { defineApi } from '../../../api/service-api.ts';
import { groupActions } from './groups.ts';
import { hookActions } from './hooks.ts';
import { instanceActions } from './instances.ts';
import { policyActions } from './policies.ts';
import { readActions } from './reads.ts';
import { refreshActions } from './refreshes.ts';
import { tagActions } from './tags.ts';

export const autoScalingApi = defineApi({
  name: 'autoscaling',
  protocol: 'query',
  version: '2011-01-01',
  xmlNamespace: 'http://autoscaling.amazonaws.com/doc/2011-01-01/',
  actions: [
    ...groupActions,
    ...hookActions,
    ...refreshActions,
    ...instanceActions,
    ...policyActions,
    ...readActions,
    ...tagActions,
  ],
});
