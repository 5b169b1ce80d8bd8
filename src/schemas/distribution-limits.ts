// These members of a CloudFront distribution have no effect here. `check` and a deployment both say so.

export const WITHOUT_EFFECT = new Map([
  ['CustomErrorResponses', "the origin's errors are passed on as they are"],
  ['Logging', 'no access log is written'],
  ['OriginGroups', 'only the primary origin of a group is asked'],
  ['Restrictions', 'viewers have no country'],
  ['WebACLId', 'no firewall rule is applied'],
]);
export const BEHAVIOR_WITHOUT_EFFECT = new Map([
  ['ResponseHeadersPolicyId', "the origin's headers are passed on as they are"],
]);
export const NOT_RUN_REASON = 'requests pass without edge functions and without a signature';
export const NOT_RUN = [
  'FunctionAssociations',
  'LambdaFunctionAssociations',
  'TrustedKeyGroups',
  'TrustedSigners',
] as const;
