import { defineApi } from '../../../api/service-api.ts';
import { groupActions } from './groups.ts';
import { instanceActions } from './instances.ts';
import { snapshotActions } from './snapshots.ts';

export const rdsApi = defineApi({
  name: 'rds',
  protocol: 'query',
  version: '2014-10-31',
  xmlNamespace: 'http://rds.amazonaws.com/doc/2014-10-31/',
  actions: [...instanceActions, ...snapshotActions, ...groupActions],
});
