import type { JsonObject } from '../../lib/json.ts';
import { resourceSchema } from '../../schemas/resource-schemas.ts';
import { MAX_PROBLEMS } from '../diagnostic.ts';
import { own } from '../values.ts';
import { Inspection, type Violation } from './inspection.ts';
import { publishedViolations } from './published.ts';
import { SERVICE_RULES } from './service-rules.ts';

// This folder holds the constraints on one resource's properties. The stack engine applies them before it calls a
// handler, so they hold for recorded types too. The rules that EC2 and Auto Scaling enforce themselves, on a request
// that may draw on several resources, are in src/schemas/requests/.

/**
 * Lists what AWS refuses, or may refuse, in a resource's resolved properties, beyond their names and kinds. Unknown
 * values and dynamic references are never judged.
 */
export function violationsOf(type: string, properties: JsonObject, region: string | undefined): Violation[] {
  const constraints = resourceSchema(type)?.constraints;
  const inspection = new Inspection(properties, region);
  own(SERVICE_RULES, type)?.(inspection);
  const all = [...inspection.violations, ...(constraints ? publishedViolations(type, constraints, properties) : [])];
  // The order is that in which AWS finds them.
  const rank = ({ refusal }: Violation): number => ['schema', 'service', 'unworded', undefined].indexOf(refusal?.by);
  return all.sort((a, b) => rank(a) - rank(b)).slice(0, MAX_PROBLEMS);
}
