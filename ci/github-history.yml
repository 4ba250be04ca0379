# On each push to main, keeps a gate's results in the branch segsum-history, charts them all, and
# gates against the last tag, which catches slowdowns that were each too small to fail.
# Copy it to .github/workflows/segsum-history.yml, put the repository and tag of segsum in place of
# both OWNER/segsum@main, and set the values under `env`.
name: segsum history
on:
  push:
    branches: [main]

permissions:
  contents: write # for the branch

concurrency: segsum-history

env:
  BUILD: make
  PLUGIN: mykernel.so
  POLICY: ""
  OPTIONS: ""
  BRANCH: segsum-history

jobs:
  history:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0

      # Each gate starts at the last commit that was kept, so the ratios form one chain even where a
      # push has several commits, or a run fails or is dropped.
      - name: Find what to compare with
        id: find
        run: |
          kept=$RUNNER_TEMP/history
          if git rev-parse --quiet --verify "origin/$BRANCH" >/dev/null; then
            start=origin/$BRANCH
          else
            start=$(git -c user.name=segsum -c user.email=segsum@invalid commit-tree \
              -m "Start the history" "$(git mktree </dev/null)")
          fi
          git worktree add --quiet --detach "$kept" "$start"
          last=$(cat "$kept/last-commit" 2>/dev/null || true)
          if git merge-base --is-ancestor HEAD "$last" 2>/dev/null; then
            # A repeat is gated as the first run was, or it would pass untried. It is not kept.
            last=$(git -C "$kept" log --format=%s | sed -n "s/^Keep the results of $(git rev-parse HEAD) against //p")
            echo "repeat=true" >>"$GITHUB_OUTPUT"
          elif ! git merge-base --is-ancestor "$last" HEAD 2>/dev/null; then
            last=$(git rev-parse --quiet --verify HEAD^ || true)
          fi
          echo "last=$last" >>"$GITHUB_OUTPUT"
          echo "tag=$(git describe --tags --abbrev=0 HEAD^ 2>/dev/null || true)" >>"$GITHUB_OUTPUT"

      - name: Gate against the last commit that was kept
        id: step
        if: steps.find.outputs.last
        uses: OWNER/segsum@main
        with:
          name: Since the last commit
          base: ${{ steps.find.outputs.last }}
          build: ${{ env.BUILD }}
          plugin: ${{ env.PLUGIN }}
          policy: ${{ env.POLICY }}
          options: --keep-going ${{ env.OPTIONS }} # the history needs every workload's ratio

      - name: Keep and chart the results
        if: ${{ !cancelled() && !steps.find.outputs.repeat && contains(fromJSON('["pass", "inconclusive", "regression"]'), steps.step.outputs.verdict) }}
        env:
          RESULTS: ${{ steps.step.outputs.results }}
          LAST: ${{ steps.find.outputs.last }}
        run: |
          commit=$(git rev-parse HEAD)
          cd "$RUNNER_TEMP/history"
          mkdir -p results
          cp "$RESULTS/gate.json" "results/$(date -u +%Y%m%d-%H%M%S)-${commit:0:12}.json"
          echo "$commit" >last-commit
          segsum report --history results/*.json --html index.html --markdown README.md
          cat README.md >>"$GITHUB_STEP_SUMMARY"
          git add --all
          git -c user.name=segsum -c user.email=segsum@invalid commit --quiet -m "Keep the results of $commit against $LAST"
          git push --quiet origin "HEAD:refs/heads/$BRANCH"

      - name: Gate against the last tag
        if: ${{ !cancelled() && steps.find.outputs.tag }}
        uses: OWNER/segsum@main
        with:
          name: Since ${{ steps.find.outputs.tag }}
          base: ${{ steps.find.outputs.tag }}
          build: ${{ env.BUILD }}
          plugin: ${{ env.PLUGIN }}
          policy: ${{ env.POLICY }}
          options: ${{ env.OPTIONS }}
