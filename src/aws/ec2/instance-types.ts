import { invalidValue } from '../../lib/api-error.ts';
import { architectureRefusal } from '../../schemas/requests/launches.ts';
import type { Architecture } from '../../schemas/systems.ts';
import { Inspection } from '../../template/constraints/inspection.ts';
import { inspectInstanceType } from '../../template/constraints/offerings.ts';

export function checkInstanceType(type: string, imageArchitecture: Architecture | undefined): void {
  const inspection = new Inspection({ InstanceType: type }, undefined);
  inspectInstanceType(inspection, 'InstanceType', 'ec2');
  const [{ refusal, explanation } = {}] = inspection.violations;
  if (refusal) throw invalidValue(refusal.message, explanation);
  const mismatch = architectureRefusal(type, imageArchitecture);
  if (mismatch) throw invalidValue(mismatch.message, mismatch.explanation);
}
