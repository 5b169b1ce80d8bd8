// AWS relaxes its schemas all the time. Its validator has a newer copy of them than cfn-lint has, but not as data, so
// this file breaks each limit and pattern, and marks as doubtful those that the validator does not hold to.
import { SchemaValidator, TemplateContent } from '@aws/cloudformation-validate';

const LONGEST_TRIED = 10_000;
const MISMATCH = ' \u0001\n!';

/** For each keyword, a value that breaks it, and what the validator says if it has the same argument. */
const PROBES = {
  maxLength: (most) => most <= LONGEST_TRIED && { value: 'x'.repeat(most + 1), says: `exceeds maximum ${most}` },
  maximum: (most) => most < 2 ** 31 && { value: Math.floor(most) + 1, says: `${most}` },
  pattern: (pattern, source) =>
    source === 'schema' && refuses(pattern) && { value: MISMATCH, says: `does not match pattern '${pattern}'` },
};

function refuses(pattern) {
  try {
    return !new RegExp(pattern, pattern.includes('\\p{') ? 'u' : '').test(MISMATCH);
  } catch {
    return false;
  }
}

export function confirm(types) {
  const validator = new SchemaValidator();
  for (const [Type, constraints] of Object.entries(types)) {
    const trials = Object.keys(PROBES).map((keyword) => ({ keyword, ...breaking(constraints, keyword) }));
    const Resources = Object.fromEntries(trials.map(({ keyword, Properties }) => [keyword, { Type, Properties }]));
    const diagnostics = validator.validate(
      new TemplateContent(JSON.stringify({ Resources }), 'trial.json'),
      'us-east-1',
    );
    for (const { keyword, probes } of trials) {
      const found = diagnostics.filter(({ entity }) => entity?.logicalId === keyword);
      for (const { constraint, path, says } of probes) {
        const isHeld = found.some(({ propertyPath, message }) => propertyPath === path && message.includes(says));
        if (!isHeld) constraint.doubtful = true;
      }
    }
  }
  validator.free();
}

/** Builds properties that break every constraint with this keyword, except in maps, whose keys we cannot make up. */
function breaking({ root, definitions }, keyword) {
  const probes = [];
  const seen = new Set();
  const build = (given, path) => {
    const node = given.ref ? definitions[given.ref] : given;
    if (seen.has(node) || node.isMap) return undefined;
    seen.add(node);
    if (node.members) {
      const members = Object.entries(node.members).map(([name, member]) => [name, build(member, `${path}.${name}`)]);
      return Object.fromEntries(members);
    }
    if (node.items) return [build(node.items, `${path}.0`)].filter((item) => item !== undefined);
    const constraint = node.constraints?.find((each) => each.keyword === keyword);
    const probe = constraint && PROBES[keyword](constraint.argument, constraint.source);
    if (probe) probes.push({ constraint, path, says: probe.says });
    return probe ? probe.value : undefined;
  };
  return { Properties: build(root, 'Properties'), probes };
}
