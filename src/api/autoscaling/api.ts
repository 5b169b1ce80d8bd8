import { defineApi } from '../service-api.ts';
import { groupActions } from './groups.ts';
import { instanceActions } from './instances.ts';
import { policyActions } from './policies.ts';
import { readActions } from './reads.ts';
import { tagActions } from './tags.ts';

export const autoScalingApi = defineApi({
  name: 'autoscaling',
  protocol: 'query',
  version: '2011-01-01',
  xmlNamespace: 'http://autoscaling.amazonaws.com/doc/2011-01-01/',
  actions: [...groupActions, ...instanceActions, ...policyActions, ...readActions, ...tagActions],
});
