Parameters:
  NetworkStack: { Type: String }
  Login: { Type: 'AWS::EC2::KeyPair::KeyName', Default: mine }
  Image: { Type: 'AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>', Default: /team/image }
Resources:
  Server:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: !Ref Image
      KeyName: !Ref Login
      IamInstanceProfile: team-servers
      DisableApiTermination: true
      SubnetId: { 'Fn::ImportValue': !Sub '${NetworkStack}:Subnet' }
      SecurityGroupIds: [!ImportValue firewall-WebSecurityGroup]
  Name:
    Type: AWS::Route53::RecordSet
    Properties:
      HostedZoneName: team.example.com.
      Name: server.team.example.com.
      Type: A
      TTL: 60
      ResourceRecords: [!GetAtt Server.PrivateIp]
