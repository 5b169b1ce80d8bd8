Parameters:
  TemplateBucket: { Type: String }
  Code: { Type: String, AllowedPattern: '[A-Z]{3}-\d\d' }
  Where: { Type: String, Default: '' }
Resources:
  Child:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: !Sub https://${TemplateBucket}.s3.amazonaws.com/v2/child.yaml
  Interface:
    Type: AWS::EC2::NetworkInterface
    Properties: { SubnetId: !Ref Where }
