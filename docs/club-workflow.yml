# Runs a forward-league club. Copy it to .github/workflows/league.yml in the league's repository.
# It needs the secret LEAGUE_KEY, and the variables LEAGUE_ID and LEAGUE_INBOX: see guide-club.md.
name: league

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

# Only one run may write to the log at a time, and a new run must not cancel one that is writing.
# If someone else pushes during a run, git rejects that run's push.
concurrency:
  group: league
  cancel-in-progress: false

permissions: {}

jobs:
  tick:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main # The latest commit, which may be newer than the one for which this run was queued.
      - uses: actions/checkout@v4
        continue-on-error: true # Members can write to the inbox. Breaking it must not stop the league.
        with:
          repository: ${{ vars.LEAGUE_INBOX }}
          path: inbox
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
      - name: Install
        run: pip install --requirement requirements.txt
      - name: Restore
        env:
          LEAGUE_KEY: ${{ secrets.LEAGUE_KEY }}
          LEAGUE_ID: ${{ vars.LEAGUE_ID }}
        run: |
          mkdir -m 700 private
          (umask 077 && printenv LEAGUE_KEY > private/operator.key)
          cp settings.toml private/
          league restore public private . --id "$LEAGUE_ID"
      - name: Tick
        run: |
          git config user.name "league"
          git config user.email "league@users.noreply.github.com"
          league tick . --inbox inbox

  # This job deploys from the repository, so records whose push failed above are never shown.
  pages:
    needs: tick
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
          persist-credentials: false
      - uses: actions/upload-pages-artifact@v3
        with:
          path: public
      - id: deploy
        uses: actions/deploy-pages@v4
