Resources:
  Lookup:
    Type: Custom::Lookup
    Properties:
      ServiceToken: !Sub arn:aws:lambda:${AWS::Region}:${AWS::AccountId}:function:lookup
  Server:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: !GetAtt Lookup.ImageId
      SubnetId: subnet-0a1b2c3d
      SecurityGroupIds: [sg-0a1b2c3d]
      Tags: [{ Key: Owner, Value: '{{resolve:secretsmanager:team:SecretString:owner}}' }]
