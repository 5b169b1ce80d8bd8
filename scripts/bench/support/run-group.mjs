// Measures the group that its argument names, and prints its rows. The exit status is 2 if one misses its target.
const amount = (value, unit) => (unit ? `${value.toFixed(value < 10 ? 2 : 0)} ${unit}` : value);

const { default: measure } = await import(`../${process.argv[2]}.mjs`);
for (const { name, ours, baseline, unit, target } of await measure()) {
  const ratio = ours === baseline ? 1 : ours / baseline;
  const met = target === undefined || ratio <= target;
  const comparison = baseline === undefined ? ['', ''] : [amount(baseline, unit), ratio.toFixed(2)];
  const cells = [name, amount(ours, unit), ...comparison, target ?? 'none'];
  console.log(`| ${cells.join(' | ')} | ${target === undefined ? '' : met ? 'met' : 'MISSED'} |`);
  if (!met) process.exitCode = 2;
}
// A connection that the group left open must not hold up the next.
process.exit();
