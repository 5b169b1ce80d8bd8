/** Finds by binary search the index of the last of some ascending numbers that does not exceed `limit`. */
export function lastAtOrBefore(numbers: number[], limit: number): number {
  let [low, high] = [0, numbers.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((numbers[middle] ?? 0) <= limit) low = middle;
    else high = middle;
  }
  return low;
}
