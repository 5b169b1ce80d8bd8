// Carries calls into a cluster's namespaces, over the IPC channel of their first process.

/** Gives the function that makes a call in `child`. `ended` gives `{ error }` when that has ended. */
export function callerOf(child, ended) {
  const waiting = [];
  child.on('message', ({ id, ...answer }) => waiting[id](answer));
  return async (name, ...args) => {
    const answered = new Promise((resolve) => child.send({ id: waiting.push(resolve) - 1, name, args }));
    const { value, error } = await Promise.race([answered, ended]);
    if (error) throw new Error(error);
    return value;
  };
}

/** Answers the parent's calls once `starting` gives their functions. This process ends with the parent, and its namespace with it. */
export function answerCalls(starting) {
  process.on('disconnect', () => process.exit());
  process.on('message', ({ id, name, args }) => {
    void starting
      .then((calls) => calls[name](...args))
      .then(
        (value) => process.send({ id, value }),
        (error) => process.send({ id, error: error.message }),
      );
  });
}
