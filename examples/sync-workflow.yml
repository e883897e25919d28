# Copy this to .github/workflows/ in the repository of your catalog. It keeps one pull request open
# with whatever the databases need. Let Actions create pull requests, in the repository's settings.
name: Sync the Flow catalog

on:
  schedule:
    - cron: "17 */2 * * *"
  workflow_dispatch:

concurrency: flow-sync

permissions:
  contents: write
  pull-requests: write

jobs:
  sync:
    # The runner has to be able to reach the databases.
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4

      - name: Install sql-discover
        run: cargo install --locked --git "$REPOSITORY" sql-discover
        env:
          REPOSITORY: ${{ vars.SQL_DISCOVER_REPOSITORY }}

      - name: Sync
        run: sql-discover sync flow.yaml --infer >"$RUNNER_TEMP/report.txt"
        env:
          PGPASSWORD: ${{ secrets.PGPASSWORD }}

      # One capture's failure fails the job, but must not hold back the others' changes.
      - name: Propose the changes
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git add --all
          git diff --cached --quiet && exit
          git -c user.name=sql-discover -c user.email=sql-discover@invalid commit --message "Sync the Flow catalog"
          git push --force origin HEAD:refs/heads/flow-sync
          # Indented, names from the database stay text.
          head --bytes 50000 "$RUNNER_TEMP/report.txt" | sed 's/^/    /' >"$RUNNER_TEMP/body.md"
          if [ "$(gh pr list --head flow-sync --json number --jq length)" = 0 ]; then
            gh pr create --head flow-sync --title "Sync the Flow catalog" --body-file "$RUNNER_TEMP/body.md"
          else
            gh pr edit flow-sync --body-file "$RUNNER_TEMP/body.md"
          fi
