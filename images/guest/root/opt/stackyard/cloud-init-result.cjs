// Prints the guest event for the end of cloud-init, with the errors of all its stages.
const { readFileSync } = require('node:fs');

function errors() {
  try {
    return JSON.parse(readFileSync('/var/lib/cloud/data/result.json', 'utf8')).v1.errors;
  } catch {
    return ['cloud-init ended without writing its result'];
  }
}

console.log(JSON.stringify({ kind: 'cloud-init', state: 'finished', errors: errors() }));
