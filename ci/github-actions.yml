# Copy to .github/workflows/gate.yml. As written it gates segsum's own openmp; for your plugin,
# install segsum in place of scripts/build and call
#   segsum-gate-against "$BASE" --build 'make plugin' --plugin build/mykernel.so ...
name: gate
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: scripts/setup build
      - name: Gate against the base branch
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: >
          scripts/gate-against "$BASE" --shard "$SHARD/$SHARDS" --label github --inconclusive pass
          --json "gate-$SHARD.json" --junit "gate-$SHARD.xml"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gate-${{ matrix.shard }}
          path: gate-${{ matrix.shard }}.*

  report:
    needs: gate
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: scripts/build
      - uses: actions/download-artifact@v4
        with:
          pattern: gate-*
          merge-multiple: true
      - name: Merge the shards
        run: |
          build/bin/segsum report gate-*.json --markdown summary.md --html report.html
          cat summary.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: |
            report.html
            gate-*.xml
