# Gates each merge request of your repository. Copy it there, include it from .gitlab-ci.yml, and
# set the variables.
segsum:
  image: debian:stable
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    SEGSUM_URL: https://example.com/OWNER/segsum.git
    SEGSUM_TAG: main # the cache goes by this name, so a branch is not followed: prefer a tag
    BUILD: make
    PLUGIN: mykernel.so
    OPTIONS: "" # for `segsum gate`, such as --policy segsum-policy.json --sizes 1M
    GIT_DEPTH: "0"
  cache:
    key: segsum-$SEGSUM_TAG
    paths: [.segsum-wheel]
    when: always
  before_script:
    - apt-get update -qq
    - apt-get install -y -qq --no-install-recommends build-essential ca-certificates git python3-venv
  script:
    - tools=$(mktemp -d)
    - |
      if ! ls .segsum-wheel/*.whl 2>/dev/null; then
        git clone --quiet --depth 1 --branch "$SEGSUM_TAG" "$SEGSUM_URL" "$tools/source"
        "$tools/source/scripts/build-wheel" .segsum-wheel
      fi
    - python3 -m venv "$tools/venv"
    - . "$tools/venv/bin/activate"
    - pip install --quiet .segsum-wheel/*.whl
    - export CPATH="$(python -c 'import segsum; print(segsum.get_include())')"
    - status=0
    - >
      segsum-gate-against "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
      --build "$BUILD" --plugin "$PLUGIN" --json gate.json --junit gate.xml $OPTIONS || status=$?
    - if [ -e gate.json ]; then segsum report gate.json --html report.html; fi
    - exit $status
  allow_failure:
    exit_codes: 3 # inconclusive shows as a warning
  artifacts:
    when: always
    expose_as: segsum report
    paths: [report.html, gate.json]
    reports:
      junit: gate.xml
