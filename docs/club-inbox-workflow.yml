# Starts a club's job when a parcel arrives. Copy it to .github/workflows/ring.yml in the inbox repository.
# It needs the secret BELL_TOKEN and the variable BELL_ISSUE: see club.md.
name: ring

on:
  push:
    paths: ["**.parcel"]

permissions: {}

jobs:
  ring:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - name: Edit the league's issue
        env:
          GH_TOKEN: ${{ secrets.BELL_TOKEN }}
          BELL_ISSUE: ${{ vars.BELL_ISSUE }}
        run: gh issue edit "$BELL_ISSUE" --body "Parcels arrived in commit $GITHUB_SHA of the inbox."
