# Commits the public files and pushes them. The league runs this after each change.
set -e
git add --force public
if [ -e anchored.json ]; then git add --force anchored.json; fi
git diff --cached --quiet || git commit --quiet -m "Publish $LEAGUE_SIZE records"
# Never force this push, and never pull or merge first. A rejection means that another writer has extended the log.
git push --quiet origin HEAD:main
