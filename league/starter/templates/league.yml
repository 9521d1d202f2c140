# Runs a forward-league club. It needs the secret LEAGUE_KEY, which is the text of private/operator.key.
name: league

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:
  # The inbox edits an issue when a parcel arrives. Anyone can start a run in that way, so no step
  # reads anything from the event, and every run does the same work with the code on main.
  issues:
    types: [edited]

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
      - uses: actions/checkout@v7
        with:
          ref: main # The latest commit, which may be newer than the one for which this run was queued.
      - uses: actions/checkout@v7
        continue-on-error: true # Members can write to the inbox. Breaking it must not stop the league.
        with:
          repository: << plan.repository >>-inbox
          path: inbox
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
          cache: pip
      - name: Install
        run: pip install --requirement requirements.txt
      - name: Restore
        env:
          LEAGUE_KEY: ${{ secrets.LEAGUE_KEY }}
        run: |
          mkdir -m 700 private
          (umask 077 && printenv LEAGUE_KEY > private/operator.key)
          cp settings.toml private/
          league restore public private . --id << league_id >>
      - name: Tick
        run: |
          git config user.name "league"
          git config user.email "league@users.noreply.github.com"
<% if plan.private %>
          # What it prints quotes prices, and a job's log may be public. To read it, run it on your own machine.
          league tick . --inbox inbox > /dev/null 2>&1
<% else %>
          league tick . --inbox inbox
<% endif %>

  # GitHub turns off a public repository's schedule after 60 days without activity.
  # This job has a checkout of its own, so it cannot push records whose push failed above.
  alive:
    needs: tick
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          ref: main
          sparse-checkout: .github
      - name: Commit after 30 quiet days
        run: |
          if [ -z "$(git log -1 --since='30 days ago' --format=%h)" ]; then
            git config user.name "league"
            git config user.email "league@users.noreply.github.com"
            git commit --quiet --allow-empty -m "Keep the schedule on"
            git push --quiet origin HEAD:main
          fi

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
      - uses: actions/checkout@v7
        with:
          ref: main
          persist-credentials: false
      - uses: actions/upload-pages-artifact@v5
        with:
          path: public
      - id: deploy
        uses: actions/deploy-pages@v5
