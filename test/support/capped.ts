import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { scratchStackyard } from './stackyard.ts';

/** The product with a heap of 256 MiB, and a server that must still answer after each test. */
export function useCapped() {
  const yard = scratchStackyard({ NODE_OPTIONS: '--max-old-space-size=256' });
  beforeAll(() => yard.serve('--no-boot', '--egress', 'none'));
  afterEach(async () => expect((await fetch(yard.env.AWS_ENDPOINT_URL)).status).toBe(403));
  afterAll(() => yard.dispose());
  return yard;
}
