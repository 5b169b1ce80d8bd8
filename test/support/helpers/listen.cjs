// Opens ports 80 and 443 inside a machine's network namespace and passes each connection out to the test.
const { createServer } = require('node:net');

const listen = (port) =>
  new Promise((resolve) => {
    createServer({ pauseOnConnect: true }, (socket) => process.send(port, socket)).listen(port, '0.0.0.0', resolve);
  });

process.on('disconnect', () => process.exit());
void Promise.all([80, 443].map(listen)).then(() => process.send('ready'));
