# Compare each pull request's preview with the approved recordings, and approve each run of main.
# The runner is thrown away, so the baselines live in a bucket. See docs/ci.md.
name: recordings
on:
  pull_request:
  push:
    branches: [main]

env:
  FARM_STORE: s3://your-bucket/farm
  AWS_ACCESS_KEY_ID: ${{ secrets.FARM_AWS_ACCESS_KEY_ID }}
  AWS_SECRET_ACCESS_KEY: ${{ secrets.FARM_AWS_SECRET_ACCESS_KEY }}
  AWS_DEFAULT_REGION: us-east-1

jobs:
  record:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Install farm
        # FARM_GIT_URL is a repository variable: where this project's git repository is, with @COMMIT.
        # A fixed commit fixes Playwright, and so the browser that baselines are recorded with.
        env:
          FARM_GIT_URL: ${{ vars.FARM_GIT_URL }}
        run: |
          sudo apt-get update && sudo apt-get install -y redis-server fonts-noto-cjk fonts-noto-color-emoji
          python3 -m venv ~/farm && ~/farm/bin/pip install "git+$FARM_GIT_URL"
          ~/farm/bin/playwright install --with-deps chromium-headless-shell
          echo ~/farm/bin >> "$GITHUB_PATH"
      - name: Serve the site
        run: |
          python3 -m http.server 8000 --bind 127.0.0.1 --directory site &
          curl --silent --retry 20 --retry-connrefused --retry-delay 1 --output /dev/null http://127.0.0.1:8000
      - name: Compare with the baseline
        if: github.event_name == 'pull_request'
        run: farm run suite.yaml -o recordings --junit junit.xml --summary "$GITHUB_STEP_SUMMARY"
      - name: Make main the baseline
        if: github.event_name == 'push'
        # Exit code 1 means that something changed, which on main is what was merged.
        run: |
          farm run suite.yaml -o recordings --json > batch.json || [ $? = 1 ]
          farm approve "$(jq -r .batch batch.json)"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: recordings
          path: recordings
