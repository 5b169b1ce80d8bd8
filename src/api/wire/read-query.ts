import type { NormalizedSchema } from '@smithy/core/schema';
import { ApiError } from '../../lib/api-error.ts';

// This file decodes the parameters of the Query protocol, and of EC2's variant, by the SDK's schemas.

/** None of AWS's parameters is nested this deep. */
const MAX_DEPTH = 24;
/** This many parameters are far more than any quota allows, and still fit in memory. */
const MAX_PARAMETERS = 20_000;

/** `A.member.1.B=x` is the value `x` at the end of four branches. */
interface Branch {
  name: string;
  value?: string;
  children: Map<string, Branch>;
}

function treeOf(parameters: URLSearchParams): Branch {
  if (parameters.size > MAX_PARAMETERS) {
    throw new ApiError('MalformedQueryString', `The request has more than ${MAX_PARAMETERS} parameters.`);
  }
  const root: Branch = { name: '', children: new Map() };
  for (const [name, value] of parameters) {
    let branch = root;
    for (const segment of name.split('.', MAX_DEPTH)) {
      const child = branch.children.get(segment) ?? { name, children: new Map() };
      branch.children.set(segment, child);
      branch = child;
    }
    branch.value = value;
  }
  return root;
}

function numbered(branch: Branch | undefined): Branch[] {
  return [...(branch?.children ?? [])]
    .filter(([index]) => /^\d+$/.test(index))
    .sort(([left], [right]) => Number(left) - Number(right))
    .map(([, child]) => child);
}

/**
 * Reads an operation's input from the parameters of the Query protocol, or of EC2's variant. Unknown ones are ignored.
 */
export function readQuery(input: NormalizedSchema, parameters: URLSearchParams, ec2: boolean): unknown {
  function nameOf(schema: NormalizedSchema): string {
    const { xmlName, ec2QueryName } = schema.getMergedTraits();
    const name = xmlName ?? schema.getMemberName();
    return ec2 ? ((ec2QueryName as string | undefined) ?? name.charAt(0).toUpperCase() + name.slice(1)) : name;
  }

  function read(schema: NormalizedSchema, branch: Branch | undefined): unknown {
    if (!branch) return undefined;
    if (schema.isStructSchema() || schema.isUnitSchema()) return readStructure(schema, branch);
    if (schema.isListSchema()) return readList(schema, branch);
    if (schema.isMapSchema()) return readMap(schema, branch);
    return branch.value === undefined ? undefined : readScalar(schema, branch.value, branch.name);
  }

  function readStructure(schema: NormalizedSchema, branch: Branch): object {
    const structure: Record<string, unknown> = {};
    for (const [name, member] of schema.structIterator()) {
      const value = read(member, branch.children.get(nameOf(member)));
      if (value !== undefined) structure[name] = value;
    }
    return structure;
  }

  function readList(schema: NormalizedSchema, branch: Branch): unknown[] {
    const item = schema.getValueSchema();
    const flat = ec2 || schema.getMergedTraits().xmlFlattened;
    // EC2 takes `InstanceId=x` for `InstanceId.1=x`.
    const items = ec2 && branch.value ? [branch] : numbered(flat ? branch : branch.children.get(nameOf(item)));
    return items.map((each) => read(item, each)).filter((value) => value !== undefined);
  }

  function readMap(schema: NormalizedSchema, branch: Branch): object {
    const entries = numbered(schema.getMergedTraits().xmlFlattened ? branch : branch.children.get('entry'));
    const [key, value] = [schema.getKeySchema(), schema.getValueSchema()];
    const pairs = entries.map(({ children }) => [key, value].map((side) => read(side, children.get(nameOf(side)))));
    return Object.fromEntries(pairs.filter((pair) => !pair.includes(undefined)));
  }

  function readScalar(schema: NormalizedSchema, text: string, name: string): unknown {
    const refuse = (): never => {
      throw new ApiError(ec2 ? 'InvalidParameterValue' : 'MalformedInput', `Invalid value '${text}' for ${name}`);
    };
    if (schema.isBooleanSchema()) return /^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : refuse();
    if (schema.isNumericSchema()) return text.trim() !== '' && Number.isFinite(Number(text)) ? Number(text) : refuse();
    if (schema.isTimestampSchema()) return Number.isNaN(Date.parse(text)) ? refuse() : new Date(text);
    return schema.isBlobSchema() ? Buffer.from(text, 'base64') : text;
  }

  return read(input, treeOf(parameters));
}
