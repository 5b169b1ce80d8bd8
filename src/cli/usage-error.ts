/** The command was given something it cannot work with. The exit status is 2. */
export class UsageError extends Error {}
