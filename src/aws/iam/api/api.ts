import { defineApi } from '../../../api/service-api.ts';
import { heldPolicyActions } from './held-policies.ts';
import { managedPolicyActions } from './managed-policies.ts';
import { roleActions } from './roles.ts';
import { tagActions } from './tags.ts';
import { userActions } from './users.ts';

export const iamApi = defineApi({
  name: 'iam',
  protocol: 'query',
  version: '2010-05-08',
  xmlNamespace: 'https://iam.amazonaws.com/doc/2010-05-08/',
  actions: [...roleActions, ...userActions, ...heldPolicyActions, ...managedPolicyActions, ...tagActions],
});
