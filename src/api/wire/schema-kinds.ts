// The numbers by which the SDK's schemas name kinds of value.

export const STRING = 0;
export const LIST = 1;
export const BOOLEAN = 2;
export const STRUCTURE = 3;
export const DATE_TIME = 5;
export const EPOCH_SECONDS = 7;
