# Run with: stackyard test examples/web-server.yaml

given:
  keyPairs:
    deploy:

parameters:
  KeyName: deploy
  Greeting: Hello from CI

outputs:
  WebsiteURL: { matches: ^http:// }

commands:
  - instance: Server
    run: systemctl is-active httpd
    equals: active
  - instance: Server
    run: stat -c %a /etc/cfn/cfn-hup.conf
    equals: 400

http:
  - output: WebsiteURL
    contains: <h1>Hello from CI</h1>
  - output: WebsiteURL
    path: /missing
    status: 404
