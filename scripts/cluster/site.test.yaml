cases:
  serves:
    matrix: { regions: [us-east-1, eu-west-1] }
    http: [{ output: URL, contains: Hello from }]
  fails its check:
    parameters: { Greeting: Goodbye }
    commands: [{ instance: Server, run: cat /srv/index.html, contains: Hello }]
  fails to deploy:
    parameters: { Program: no-such-program }
