stages:
  prepare:
    cmd: ${python} stages.py prepare
    deps: [stages.py, zoo.data]
    outs: [features.csv]
  evaluate:
    cmd: ${python} stages.py evaluate
    deps: [stages.py, features.csv]
    metrics: [scores.json]
