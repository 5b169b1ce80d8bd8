/** Reads `STACKYARD_<name>`. A variable that is blank counts as unset. */
export function variable(name: string): string | undefined {
  return process.env[`STACKYARD_${name}`]?.trim() || undefined;
}
