# Include this from .gitlab-ci.yml. As written it gates segsum's own openmp; for your plugin,
# install segsum in place of scripts/build and call
#   segsum-gate-against "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --build 'make plugin' --plugin ...
.segsum:
  image: debian:stable
  variables:
    GIT_DEPTH: "0"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"

gate:
  extends: .segsum
  parallel: 4
  script:
    - apt-get update -qq && apt-get install -y -qq git
    - scripts/setup build
    - >
      scripts/gate-against "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --label gitlab
      --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
      --json "gate-$CI_NODE_INDEX.json" --junit "gate-$CI_NODE_INDEX.xml"
  allow_failure:
    exit_codes: 3 # inconclusive shows as a warning
  artifacts:
    when: always
    paths: ["gate-*.json"]
    reports:
      junit: gate-*.xml

gate-report:
  extends: .segsum
  needs: [gate]
  when: always
  script:
    - scripts/build
    - build/bin/segsum report gate-*.json --markdown summary.md --html report.html
  artifacts:
    expose_as: segsum report
    paths: [summary.md, report.html]
