/** Something about this machine stops Stackyard from working: no container engine, a busy port, a home in use. */
export class HostError extends Error {
  constructor(
    problem: string,
    readonly cure: string,
    options?: ErrorOptions,
  ) {
    super(problem, options);
  }
}

export class HomeInUseError extends HostError {}

export function messageOf(error: unknown): string {
  if (error instanceof HostError) return `${error.message} ${error.cure}`;
  return error instanceof Error ? error.message : String(error);
}
