/** What stands for a secret, as in AWS's replies. */
export const MASK = '****';
