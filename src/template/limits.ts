/** CloudFormation's quotas. */
export const QUOTAS = {
  templateBytes: 1_000_000,
  descriptionBytes: 1024,
  nameLength: 255,
  parameterBytes: 4096,
  mappingAttributes: 200,
  members: { Parameters: 200, Mappings: 200, Resources: 500, Outputs: 200 },
};

/** Our own limits, where CloudFormation publishes none. */
export const LIMITS = {
  nesting: 100,
  evaluatedCharacters: 32_000_000,
  /** How many characters a list's item counts as, since it takes memory even when it is empty. */
  itemCharacters: 32,
  /** The total size of the large resources and outputs of one operation, over all its nested stacks. */
  operationCharacters: 48_000_000,
  expansionSteps: 500_000,
  includes: 200,
  macros: 200,
  patternCharacters: 10_000,
  patternMilliseconds: 1000,
  /** The most tokens in a text whose positions are looked up. A megabyte of ordinary YAML has half as many. */
  yamlTokens: 400_000,
};
