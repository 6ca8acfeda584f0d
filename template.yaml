AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Turnledger, the record of what coding agents did

Metadata:
  # W1030 objects to the empty defaults of SubnetIds and SecurityGroupIds, which Rules keeps unused.
  # W1031 objects to that of OpenSearchArn, which CallsOpenSearch keeps unused.
  cfn-lint: {config: {ignore_checks: [W1030, W1031]}}

Parameters:
  Architecture:
    Type: String
    AllowedValues: [arm64, x86_64]
    Default: arm64
    Description: Give the same value to `sam build` and to `sam deploy`.
  RetentionDays:
    Type: Number
    MinValue: 0
    Default: 0
    Description: Turns older than this are deleted. 0 keeps them for ever.
  AuditRetentionDays:
    Type: Number
    MinValue: 0
    Default: 0
    Description: Entries of the audit log older than this are deleted. 0 keeps them for ever.
  RecoveryDays:
    Type: Number
    MinValue: 1
    MaxValue: 35
    Default: 35
    Description: How far back the ledger can be recovered, and so how long a deleted turn lingers.
  MemoryMb:
    Type: Number
    MinValue: 512
    Default: 1769
    Description: Of most functions. 1769 gives one whole CPU. Lower it if the account has a cap.
  LargeMemoryMb:
    Type: Number
    MinValue: 512
    Default: 3008
    Description: Of the functions that take and index turns. A turn of 64 MB needs 3008.
  RequestsPerSecond:
    Type: Number
    MinValue: 1
    Default: 200
    Description: Above this rate on one route, API Gateway replies 429.
  AlarmEmail:
    Type: String
    Default: ""
    Description: An address to tell when an alarm goes off.
  DenyPatterns:
    Type: String
    Default: ""
    Description: Comma-separated patterns that the file tools deny, beside their defaults.
  CorsOrigins:
    Type: String
    Default: ""
    Description: Comma-separated origins whose pages may call the file tools.
  CardFiles:
    Type: String
    Default: safe-browsers
    AllowedValues: [safe-browsers, any-browser]
    Description: Whether a card may read files in a browser that cannot stop it from sending them out.
  OpenSearch:
    Type: String
    Default: "off"
    AllowedPattern: off|serverless|https://[a-z0-9.-]+(:[0-9]+)?/?
    Description: Where the search index is. `serverless` makes a collection; an address names yours.
  OpenSearchName:
    Type: String
    Default: turnledger
    AllowedPattern: "[a-z][a-z0-9-]{2,31}"
    Description: With `serverless`, the collection's name. Each stack in a region needs its own.
  OpenSearchArn:
    Type: String
    Default: ""
    AllowedPattern: (arn:[a-z-]+:(aoss|es):.+)?
    Description: With an address, the ARN of that collection or domain, which the functions may then call.
  SsoIssuer:
    Type: String
    Default: ""
    AllowedPattern: (https://[^@ ]+)?
    Description: For single sign-on, the address of the OpenID Connect provider.
  SsoClientId:
    Type: String
    Default: ""
    Description: The ledger's client id at that provider.
  SsoSecretArn:
    Type: String
    Default: ""
    NoEcho: true # In case the secret itself is given by mistake.
    AllowedPattern: (arn:[a-z-]+:secretsmanager:.+)?
    Description: The whole ARN of the Secrets Manager secret, in this region, that holds the client secret.
  SsoRules:
    Type: String
    Default: ""
    AllowedPattern: "((group:[^,]+|domain:[^,@*]+|email:[^,@*]+@[^,@*]+)=(owner|reviewer|agent|reader)(:[^,+=]+([+][^,+=]+)*)?(, *|$))*"
    ConstraintDescription: must look like group:staff=reviewer,domain:example.com=reader:api+web
    Description: Comma-separated rules from groups, domains and addresses to roles and projects.
  SsoGroupsClaim:
    Type: String
    Default: groups
    Description: The claim that lists someone's groups.
  AccessPointArn:
    Type: String
    Default: ""
    Description: An existing EFS access point to read. If empty, a volume and a network are made.
  SubnetIds:
    Type: CommaDelimitedList
    Default: ""
    Description: With AccessPointArn, subnets that reach its mount targets and DynamoDB.
  SecurityGroupIds:
    Type: CommaDelimitedList
    Default: ""
    Description: With AccessPointArn, security groups that its mount targets admit.

Rules:
  ExistingVolumeNeedsItsNetwork:
    RuleCondition: !Not [!Equals [!Ref AccessPointArn, ""]]
    Assertions:
      - Assert: !Not [!Or [!Contains [!Ref SubnetIds, ""], !Contains [!Ref SecurityGroupIds, ""]]]
        AssertDescription: With AccessPointArn, give SubnetIds and SecurityGroupIds too.
  SignOnNeedsAllItsSettings:
    RuleCondition: !Or
      - !Not [!Equals [!Ref SsoIssuer, ""]]
      - !Not [!Equals [!Ref SsoClientId, ""]]
      - !Not [!Equals [!Ref SsoSecretArn, ""]]
      - !Not [!Equals [!Ref SsoRules, ""]]
    Assertions:
      - Assert: !Not [!Or [!Equals [!Ref SsoIssuer, ""], !Equals [!Ref SsoClientId, ""], !Equals [!Ref SsoRules, ""]]]
        AssertDescription: Single sign-on needs SsoIssuer, SsoClientId and SsoRules.

Conditions:
  MakesCollection: !Equals [!Ref OpenSearch, serverless]
  CallsOpenSearch: !Or [!Equals [!Ref OpenSearch, serverless], !Not [!Equals [!Ref OpenSearchArn, ""]]]
  HasSsoSecret: !Not [!Equals [!Ref SsoSecretArn, ""]]
  MakesVolume: !Equals [!Ref AccessPointArn, ""]
  SendsEmail: !Not [!Equals [!Ref AlarmEmail, ""]]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [!Ref Architecture]
    Handler: app.handler
    Layers: [!Ref SharedLayer]
    MemorySize: !Ref MemoryMb
    Timeout: 30
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      Variables:
        TURNLEDGER_TABLE: !Ref Table
        TURNLEDGER_BUCKET: !Ref Bucket
        TURNLEDGER_RETENTION_DAYS: !Ref RetentionDays
        TURNLEDGER_AUDIT_RETENTION_DAYS: !Ref AuditRetentionDays
        POWERTOOLS_METRICS_NAMESPACE: Turnledger
        POWERTOOLS_SERVICE_NAME: !Ref AWS::StackName
        # genai-prices loads pydantic, which would read every package's metadata for plugins.
        PYDANTIC_DISABLE_PLUGINS: __all__

Resources:
  # ---- Code. A request goes to the most specific route; turnledger/serve/http/functions.py has the rest.

  Api:
    Type: AWS::Serverless::HttpApi
    Properties:
      # The only trace of a request that no function answered. A path or query could hold users' text.
      AccessLogSettings:
        DestinationArn: !GetAtt AccessLogs.Arn
        Format: >-
          {"correlation_id":"$context.requestId","route":"$context.routeKey","status":"$context.status",
          "milliseconds":"$context.responseLatency","error":"$context.error.message",
          "integration_error":"$context.integrationErrorMessage"}
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref RequestsPerSecond
        ThrottlingBurstLimit: !Ref RequestsPerSecond

  SharedLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata:
      BuildMethod: makefile
      BuildArchitecture: !Ref Architecture
      # SAM does not tell a Makefile the architecture, so the architecture chooses the Makefile.
      ContextPath: !Sub layers/shared/architectures/${Architecture}
    Properties:
      ContentUri: layers/shared
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete

  IngestFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/ingest
      MemorySize: !Ref LargeMemoryMb
      Policies:
        - !Ref Read
        - !Ref Write
        - !Ref ProtectTokens
        - !Ref TakeTurns
        - !Ref TakeUploads
        # An upload's form carries the rights of the function that signed it.
        - Statement: [{Effect: Allow, Action: s3:PutObject, Resource: !Sub "${Bucket.Arn}/uploads/*"}]
      Events:
        Context: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/gv/turn-context}}
        Turns: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/gv/turns}}
        Uploads: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/gv/uploads}}
        Restore: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/gv/restore}}
        Redact: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: /api/gv/redact}}

  ReviewFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/review
      Policies: [!Ref Read, !Ref NoteUse]
      Events:
        Turns: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/gv/turns}}
        Turn: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/api/gv/turns/{proxy+}"}}
        Usage: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/gv/usage}}
        Health: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /health}}
        OpenApi: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /openapi.json}}

  SearchFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/search
      Policies: [!Ref Read, !Ref ReadIndex, !Ref NoteUse]
      Events:
        Search: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: /api/gv/search}}

  LedgerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/ledger
      Environment:
        Variables:
          TURNLEDGER_OPENSEARCH: !If [MakesCollection, !GetAtt Collection.CollectionEndpoint, !Ref OpenSearch]
      Policies: [!Ref Read, !Ref Write]
      Events:
        Rest: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/api/{proxy+}"}}

  McpFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/mcp
      Policies: [!Ref Read, !Ref ReadIndex, !Ref Write, !Ref ProtectTokens, !Ref TakeTurns, !Ref TakeUploads]
      Events:
        Mcp: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /mcp}}

  WebFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/web
      Environment:
        Variables:
          TURNLEDGER_SSO_ISSUER: !Ref SsoIssuer
          TURNLEDGER_SSO_CLIENT_ID: !Ref SsoClientId
          TURNLEDGER_SSO_SECRET_ARN: !Ref SsoSecretArn
          TURNLEDGER_SSO_RULES: !Ref SsoRules
          TURNLEDGER_SSO_GROUPS_CLAIM: !Ref SsoGroupsClaim
          TURNLEDGER_CARD_FILES: !Ref CardFiles
      Policies: [!Ref Read, !Ref ReadIndex, !Ref Write]
      Events:
        Default: {Type: HttpApi, Properties: {ApiId: !Ref Api}}

  ReadSsoSecret:
    Type: AWS::IAM::RolePolicy
    Condition: HasSsoSecret
    Properties:
      RoleName: !Ref WebFunctionRole
      PolicyName: ReadSsoSecret
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref SsoSecretArn}]

  ToolsFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/tools
      Environment:
        Variables:
          TURNLEDGER_WORKSPACE: /mnt/workspace
          TURNLEDGER_DENY: !Ref DenyPatterns
          TURNLEDGER_CORS_ORIGINS: !Ref CorsOrigins
      VpcConfig:
        SubnetIds: !If [MakesVolume, [!Ref SubnetA, !Ref SubnetB], !Ref SubnetIds]
        SecurityGroupIds: !If [MakesVolume, [!Ref ToolsGroup], !Ref SecurityGroupIds]
      FileSystemConfigs:
        - LocalMountPath: /mnt/workspace
          Arn: !If [MakesVolume, !GetAtt AccessPoint.Arn, !Ref AccessPointArn]
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["token#*", "token-use#*", "person#*", "project#*", "session#*", "audit#*"]
            - Effect: Allow
              Action: [dynamodb:PutItem, dynamodb:UpdateItem]
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["audit#*", "list#audit*", "rate#*", "token-use#*"]
            - Effect: Allow
              Action: elasticfilesystem:ClientMount
              Resource: "*"
              Condition:
                StringEquals:
                  elasticfilesystem:AccessPointArn:
                    !If [MakesVolume, !GetAtt AccessPoint.Arn, !Ref AccessPointArn]
      Events:
        Tools: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/tools/{name}"}}
        ApiTools: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/api/tools/{name}"}}
        # Lambda takes the network from a function that is idle for 14 days, and its next call fails.
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day)}}

  # The one writer of the stack's own volume. A volume that you bring is never written.
  WorkspaceFunction:
    Type: AWS::Serverless::Function
    Condition: MakesVolume
    Properties:
      CodeUri: functions/workspace
      Environment:
        Variables:
          TURNLEDGER_WORKSPACE: /mnt/workspace
          TURNLEDGER_WORKSPACE_TAKES_PUSHES: "1"
          TURNLEDGER_DENY: !Ref DenyPatterns
      VpcConfig:
        SubnetIds: [!Ref SubnetA, !Ref SubnetB]
        SecurityGroupIds: [!Ref ToolsGroup]
      FileSystemConfigs:
        - {LocalMountPath: /mnt/workspace, Arn: !GetAtt WriterAccessPoint.Arn}
      Policies:
        - !Ref NoteUse
        - !Ref TakeUploads
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["token#*", "token-use#*", "person#*", "project#*", "session#*", "upload#*"]
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["upload#*"]
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt Bucket.Arn}
            - Effect: Allow
              Action:
                - elasticfilesystem:ClientMount
                - elasticfilesystem:ClientWrite
                - elasticfilesystem:ClientRootAccess
              Resource: !GetAtt Volume.Arn
              Condition:
                StringEquals:
                  elasticfilesystem:AccessPointArn: !GetAtt WriterAccessPoint.Arn
      Events:
        Files: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /api/gv/workspace}}
        KeepActive: {Type: Schedule, Properties: {Schedule: rate(1 day)}}

  # It has no reserved concurrency, which a new account cannot grant. Two at once do no harm.
  IndexerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/indexer
      Environment:
        Variables:
          TURNLEDGER_OPENSEARCH: !If [MakesCollection, !GetAtt Collection.CollectionEndpoint, !Ref OpenSearch]
      MemorySize: !Ref LargeMemoryMb
      Timeout: 300
      DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt DeadLetters.Arn}
      Policies:
        - !Ref Read
        - !Ref ReadIndex
        - !Ref Write
        - !Ref ProtectTokens
        - Statement:
            - {Effect: Allow, Action: s3:DeleteObjectVersion, Resource: !Sub "${Bucket.Arn}/uploads/*"}
            - {Effect: Allow, Action: s3:ListBucketVersions, Resource: !GetAtt Bucket.Arn}
            - {Effect: Allow, Action: s3:PutObject, Resource: !Sub "${Bucket.Arn}/turns/*"} # To rebuild.
            - Effect: Allow
              Action: [s3:PutObject, s3:DeleteObject]
              Resource: !Sub ${Bucket.Arn}/search/*
            - Effect: Allow
              Action: [dynamodb:DescribeStream, dynamodb:GetRecords, dynamodb:GetShardIterator]
              Resource: !GetAtt Table.StreamArn
            - {Effect: Allow, Action: dynamodb:ListStreams, Resource: "*"}
      Events:
        Timer: {Type: Schedule, Properties: {Schedule: rate(5 minutes)}}

  # The work is queued in the table. A stream record only wakes the indexer, and may be lost.
  # SAM's DynamoDB event would grant the reading of every stream in the account.
  IndexerTrigger:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref IndexerFunction
      EventSourceArn: !GetAtt Table.StreamArn
      StartingPosition: TRIM_HORIZON
      BatchSize: 10000
      MaximumBatchingWindowInSeconds: 2
      MaximumRetryAttempts: 2
      DestinationConfig:
        OnFailure: {Destination: !GetAtt DeadLetters.Arn}
      FilterCriteria:
        Filters:
          - Pattern: >-
              {"eventName": ["INSERT", "MODIFY"],
              "dynamodb": {"Keys": {"pk": {"S": [
              "to-index@0", "to-index@1", "to-index@2", "to-index@3", "to-index",
              "to-delete@0", "to-delete@1", "to-delete@2", "to-delete@3", "to-delete",
              "rebuild#latest"]}}}}

  DeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  # ---- Permissions that several functions share. IAM judges a transaction by its parts.

  Read:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query]
            Resource: !GetAtt Table.Arn
          - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${Bucket.Arn}/turns/*"}
          # Without this, S3 reports a missing blob as forbidden.
          - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt Bucket.Arn}

  ReadIndex:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${Bucket.Arn}/search/*"}

  Write:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:PutItem, dynamodb:DeleteItem, dynamodb:ConditionCheckItem]
            Resource: !GetAtt Table.Arn
          - {Effect: Allow, Action: s3:DeleteObject, Resource: !Sub "${Bucket.Arn}/turns/*"}

  # The one write of a function that only reads: when a token was last used.
  NoteUse:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:PutItem
            Resource: !GetAtt Table.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys: ["token-use#*"]

  TakeTurns:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: s3:PutObject, Resource: !Sub "${Bucket.Arn}/turns/*"}

  # No function may erase an old version of anything else, so none can spoil a recovery.
  TakeUploads:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:GetObject, s3:DeleteObjectVersion]
            Resource: !Sub ${Bucket.Arn}/uploads/*
          - {Effect: Allow, Action: s3:ListBucketVersions, Resource: !GetAtt Bucket.Arn}

  # For the functions that parse what agents send. Only ledger and web make tokens.
  ProtectTokens:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Action: [dynamodb:PutItem, dynamodb:DeleteItem]
            Resource: !GetAtt Table.Arn
            Condition:
              ForAnyValue:StringLike:
                dynamodb:LeadingKeys: ["token#*", "list#tokens", "login#*", "sign-on*", "person#*", "list#people"]

  # ---- Data. It outlives the stack, unless the stack's first create fails.

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      PointInTimeRecoverySpecification:
        PointInTimeRecoveryEnabled: true
        RecoveryPeriodInDays: !Ref RecoveryDays
      SSESpecification: {SSEEnabled: true}
      StreamSpecification: {StreamViewType: KEYS_ONLY}

  # A removed log stays for as long as the table can be restored to a moment that names it.
  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      OwnershipControls:
        Rules: [{ObjectOwnership: BucketOwnerEnforced}]
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      VersioningConfiguration: {Status: Enabled}
      LifecycleConfiguration:
        Rules:
          - Id: turns
            Status: Enabled
            Prefix: turns/
            NoncurrentVersionExpiration: {NoncurrentDays: !Ref RecoveryDays}
            ExpiredObjectDeleteMarker: true
          - Id: search
            Status: Enabled
            Prefix: search/
            NoncurrentVersionExpiration: {NoncurrentDays: 1}
            ExpiredObjectDeleteMarker: true
          # The functions erase each upload with its versions. This is for when they cannot run.
          - Id: uploads
            Status: Enabled
            Prefix: uploads/
            ExpirationInDays: 1
            NoncurrentVersionExpiration: {NoncurrentDays: 1}

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  # ---- OpenSearch. It holds nothing that the indexer cannot make again.

  CollectionGroup:
    Type: AWS::OpenSearchServerless::CollectionGroup
    Condition: MakesCollection
    Properties: {Name: !Ref OpenSearchName, Generation: NEXTGEN, StandbyReplicas: ENABLED}

  CollectionEncryption:
    Type: AWS::OpenSearchServerless::SecurityPolicy
    Condition: MakesCollection
    Properties:
      Name: !Ref OpenSearchName
      Type: encryption
      Policy: !Sub >-
        {"Rules": [{"ResourceType": "collection", "Resource": ["collection/${OpenSearchName}"]}],
        "AWSOwnedKey": true}

  # The functions are in no VPC. Every call must still be signed by a role in CollectionAccess.
  CollectionNetwork:
    Type: AWS::OpenSearchServerless::SecurityPolicy
    Condition: MakesCollection
    Properties:
      Name: !Ref OpenSearchName
      Type: network
      Policy: !Sub >-
        [{"Rules": [{"ResourceType": "collection", "Resource": ["collection/${OpenSearchName}"]}],
        "AllowFromPublic": true}]

  Collection:
    Type: AWS::OpenSearchServerless::Collection
    Condition: MakesCollection
    DependsOn: [CollectionEncryption, CollectionNetwork, CollectionGroup]
    Properties: {Name: !Ref OpenSearchName, Type: SEARCH, CollectionGroupName: !Ref OpenSearchName}

  CollectionAccess:
    Type: AWS::OpenSearchServerless::AccessPolicy
    Condition: MakesCollection
    Properties:
      Name: !Ref OpenSearchName
      Type: data
      Policy: !Sub >-
        [{"Principal": ["${IndexerFunctionRole.Arn}"],
        "Rules": [{"ResourceType": "index", "Resource": ["index/${OpenSearchName}/*"],
        "Permission": ["aoss:CreateIndex", "aoss:DeleteIndex", "aoss:DescribeIndex",
        "aoss:UpdateIndex", "aoss:ReadDocument", "aoss:WriteDocument"]}]},
        {"Principal": ["${SearchFunctionRole.Arn}", "${McpFunctionRole.Arn}", "${WebFunctionRole.Arn}"],
        "Rules": [{"ResourceType": "index", "Resource": ["index/${OpenSearchName}/*"],
        "Permission": ["aoss:ReadDocument"]}]}]

  SearchOpenSearch:
    Type: AWS::IAM::Policy
    Condition: CallsOpenSearch
    Properties:
      PolicyName: SearchOpenSearch
      Roles: [!Ref SearchFunctionRole, !Ref McpFunctionRole, !Ref WebFunctionRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [aoss:APIAccessAll, es:ESHttpPost]
            Resource: !If
              - MakesCollection
              - [!GetAtt Collection.Arn]
              - [!Ref OpenSearchArn, !Sub "${OpenSearchArn}/turnledger_*/_search"]

  WriteOpenSearch:
    Type: AWS::IAM::Policy
    Condition: CallsOpenSearch
    Properties:
      PolicyName: WriteOpenSearch
      Roles: [!Ref IndexerFunctionRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [aoss:APIAccessAll, es:ESHttpGet, es:ESHttpPut, es:ESHttpPost, es:ESHttpDelete]
            Resource: !If
              - MakesCollection
              - [!GetAtt Collection.Arn]
              - [!Ref OpenSearchArn, !Sub "${OpenSearchArn}/turnledger_*"]

  # ---- The file tools' volume, and a network that reaches only it, the table and uploads.

  Volume:
    Type: AWS::EFS::FileSystem
    Condition: MakesVolume
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Encrypted: true
      ThroughputMode: elastic
      # With no policy, EFS lets any client write. With one, a client has only what IAM grants it.
      FileSystemPolicy:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: {AWS: "*"}
            Action: "*"
            Condition: {Bool: {aws:SecureTransport: "false"}}

  AccessPoint:
    Type: AWS::EFS::AccessPoint
    Condition: MakesVolume
    # ToolsFunction must wait for these, and cannot name resources that may not exist.
    DependsOn: [MountTargetA, MountTargetB]
    Properties:
      FileSystemId: !Ref Volume
      PosixUser: {Uid: "65534", Gid: "65534"}

  # Only root may write the top folder of a new volume.
  WriterAccessPoint:
    Type: AWS::EFS::AccessPoint
    Condition: MakesVolume
    DependsOn: [MountTargetA, MountTargetB]
    Properties:
      FileSystemId: !Ref Volume
      PosixUser: {Uid: "0", Gid: "0"}

  MountTargetA:
    Type: AWS::EFS::MountTarget
    Condition: MakesVolume
    Properties: {FileSystemId: !Ref Volume, SubnetId: !Ref SubnetA, SecurityGroups: [!Ref VolumeGroup]}

  MountTargetB:
    Type: AWS::EFS::MountTarget
    Condition: MakesVolume
    Properties: {FileSystemId: !Ref Volume, SubnetId: !Ref SubnetB, SecurityGroups: [!Ref VolumeGroup]}

  Vpc:
    Type: AWS::EC2::VPC
    Condition: MakesVolume
    Properties: {CidrBlock: 10.84.0.0/16, EnableDnsHostnames: true}

  SubnetA:
    Type: AWS::EC2::Subnet
    Condition: MakesVolume
    Properties: {VpcId: !Ref Vpc, CidrBlock: 10.84.0.0/24, AvailabilityZone: !Select [0, !GetAZs ""]}

  SubnetB:
    Type: AWS::EC2::Subnet
    Condition: MakesVolume
    Properties: {VpcId: !Ref Vpc, CidrBlock: 10.84.1.0/24, AvailabilityZone: !Select [1, !GetAZs ""]}

  Routes:
    Type: AWS::EC2::RouteTable
    Condition: MakesVolume
    Properties: {VpcId: !Ref Vpc}

  RoutesA:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Condition: MakesVolume
    Properties: {RouteTableId: !Ref Routes, SubnetId: !Ref SubnetA}

  RoutesB:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Condition: MakesVolume
    Properties: {RouteTableId: !Ref Routes, SubnetId: !Ref SubnetB}

  TableEndpoint:
    Type: AWS::EC2::VPCEndpoint
    Condition: MakesVolume
    Properties:
      VpcId: !Ref Vpc
      RouteTableIds: [!Ref Routes]
      ServiceName: !Sub com.amazonaws.${AWS::Region}.dynamodb
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: "*", Action: "dynamodb:*", Resource: !GetAtt Table.Arn}]

  BucketEndpoint:
    Type: AWS::EC2::VPCEndpoint
    Condition: MakesVolume
    Properties:
      VpcId: !Ref Vpc
      RouteTableIds: [!Ref Routes]
      ServiceName: !Sub com.amazonaws.${AWS::Region}.s3
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: "*"
            Action: "s3:*"
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/uploads/*"]

  ToolsGroup:
    Type: AWS::EC2::SecurityGroup
    Condition: MakesVolume
    Properties: {VpcId: !Ref Vpc, GroupDescription: Clients of the Turnledger volume}

  VolumeGroup:
    Type: AWS::EC2::SecurityGroup
    Condition: MakesVolume
    Properties:
      VpcId: !Ref Vpc
      GroupDescription: The Turnledger volume
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 2049, ToPort: 2049, SourceSecurityGroupId: !Ref ToolsGroup}

  # ---- Watching it.

  Logs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: 30}

  AccessLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: 30}

  Alarms:
    Type: AWS::SNS::Topic
    Properties:
      Subscription: !If [SendsEmail, [{Protocol: email, Endpoint: !Ref AlarmEmail}], []]

  ServerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Five or more requests failed in five minutes. The log has each cause.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref Api}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 5
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The indexer failed three times running. Read its log, then purge the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  BacklogAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The indexer has not caught up once in an hour, so search and clean-up lag.
      Namespace: Turnledger
      MetricName: Behind
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Minimum
      Period: 3600
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  IndexFullAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The built-in search index is half full. Move to OpenSearch, or set RetentionDays.
      Namespace: Turnledger
      MetricName: IndexFullness
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 3600
      EvaluationPeriods: 1
      Threshold: 50
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: ignore
      AlarmActions: [!Ref Alarms]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 12, "properties": {
            "title": "Requests", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
              ["AWS/ApiGateway", "Count", "ApiId", "${Api}"],
              ["AWS/ApiGateway", "4xx", "ApiId", "${Api}"],
              ["AWS/ApiGateway", "5xx", "ApiId", "${Api}"]]}},
          {"type": "metric", "width": 12, "properties": {
            "title": "Latency, p95", "region": "${AWS::Region}", "stat": "p95", "metrics": [
              ["AWS/ApiGateway", "Latency", "ApiId", "${Api}"]]}},
          {"type": "metric", "width": 12, "properties": {
            "title": "Throttled table calls", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
              ["AWS/DynamoDB", "ReadThrottleEvents", "TableName", "${Table}"],
              ["AWS/DynamoDB", "WriteThrottleEvents", "TableName", "${Table}"]]}},
          {"type": "metric", "width": 12, "properties": {
            "title": "Indexer runs that left work", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
              ["Turnledger", "Behind", "service", "${AWS::StackName}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${IndexerFunction}"]]}}
        ]}

Outputs:
  ApiUrl:
    Description: The address of the API, of MCP (under /mcp) and of the web page
    Value: !GetAtt Api.ApiEndpoint
  TableName:
    Value: !Ref Table
  BucketName:
    Value: !Ref Bucket
  LogGroupName:
    Value: !Ref Logs
  AccessLogGroupName:
    Value: !Ref AccessLogs
  AlarmTopicArn:
    Value: !Ref Alarms
  DeadLetterQueueUrl:
    Value: !Ref DeadLetters
  FileSystemId:
    Condition: MakesVolume
    Value: !Ref Volume
  SubnetId:
    Condition: MakesVolume
    Description: Where to start an instance or a task that mounts the volume
    Value: !Ref SubnetA
  SecurityGroupId:
    Condition: MakesVolume
    Description: The group that the volume admits
    Value: !Ref ToolsGroup
