AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false
  Exclude: ['build*/**/*']

Layout/LineLength:
  Max: 100

Naming/MethodParameterName:
  AllowedNames: [n]
