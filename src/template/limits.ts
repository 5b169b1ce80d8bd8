/** CloudFormation's quotas. */
export const QUOTAS = {
  templateBytes: 1024 * 1024,
  descriptionBytes: 1024,
  nameLength: 255,
  parameterBytes: 4096,
  mappingAttributes: 200,
  members: { Parameters: 200, Mappings: 200, Resources: 500, Outputs: 200 },
};

/** Our own bounds, for what CloudFormation publishes none. */
export const LIMITS = {
  nesting: 100,
  evaluatedCharacters: 32_000_000,
  expansionSteps: 500_000,
  includes: 200,
  patternMilliseconds: 1000,
};
