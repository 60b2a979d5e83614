PYTHON ?= python3
BIN := .venv/bin
SOURCE_FOLDERS := $(shell find app api migrations static templates -type d -not -name __pycache__)

# The tests start hundreds of processes, each three times as slowly without bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: screenshots setup browser nginx oidc programs docs run lint format test test-agents bench pin release
.DEFAULT_GOAL := test

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/requirements.stamp: requirements.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python .venv --requirements requirements.txt
	@touch $@

# A strict editable install links each file, so it is renewed whenever a source folder gains or loses one.
.venv/project.stamp: .venv/requirements.stamp pyproject.toml $(SOURCE_FOLDERS)
	@rm -rf kenning.egg-info
	$(BIN)/uv pip install --quiet --python .venv --no-deps --no-build-isolation --reinstall \
		--config-setting editable_mode=strict --editable .
	@touch $@

setup: .venv/project.stamp

# The tests use a Chromium on PATH. Without one, install Debian's (as root) or Playwright's own.
browser: setup
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium; } \
		|| $(BIN)/playwright install chromium

# The tests of running behind a proxy need nginx. As root, install Debian's.
nginx:
	@PATH="$$PATH:/usr/sbin"; command -v nginx >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq nginx-light; } \
		|| echo "nginx is not installed, so its tests will be skipped." >&2

# The tests of single sign-on run a certified OIDC provider, which needs Node.js.
oidc: setup
	@test -d .venv/oidc-provider/node_modules/oidc-provider \
		|| npm install --silent --prefix .venv/oidc-provider --no-package-lock --ignore-scripts oidc-provider@8.8.1 \
		|| echo "The OIDC provider could not be installed with npm, so its tests will be skipped." >&2

# Litestream, Compose and sshd, from conda-forge. Two libraries give that sshd an account without touching the machine's.
programs: setup
	@test -x .venv/programs/bin/litestream \
		|| micromamba create --quiet --yes --prefix "$(CURDIR)/.venv/programs" --channel conda-forge \
			litestream=0.5 docker-compose=5 openssh=10 \
		|| echo "Litestream, Compose and sshd need micromamba, so their tests will be skipped." >&2
	@dpkg -s openssh-client libnss-wrapper libuid-wrapper >/dev/null 2>&1 \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq openssh-client libnss-wrapper libuid-wrapper; } \
		|| echo "Without ssh, nss_wrapper and uid_wrapper, the tests of sync over SSH will be skipped." >&2

docs: setup
	$(BIN)/python scripts/settings_reference.py docs/settings.md
	$(BIN)/python scripts/command_reference.py docs/commands.md
	$(BIN)/python scripts/api_reference.py docs/api.md
	$(BIN)/python -m scripts.plugins

screenshots: browser
	$(BIN)/python -m scripts.screenshots

run: setup
	$(BIN)/kenning serve

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: setup
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

test: AGENTS ?= claude-code codex
test: lint browser nginx oidc programs
	$(BIN)/python -m tests.agents.install $(AGENTS)
	AGENTS="$(AGENTS)" $(BIN)/pytest --numprocesses auto

# Installs the pinned coding agents (3.5 GB, into a cache folder) and drives each against a scripted model.
test-agents: AGENTS ?= $(shell awk '/^[a-z]/ {print $$1}' tests/agents/versions.txt)
test-agents: browser
	$(BIN)/python -m tests.agents.install $(AGENTS)
	AGENTS="$(AGENTS)" $(BIN)/pytest tests/agents/test_real_agents.py

# DATA is a folder of labelled files, with the scorer and its baseline beside it. It needs a quiet machine and two hours.
# A part that misses its limit does not stop the others. `make bench-hook DATA=folder` runs one part.
SCORE = $(BIN)/python "$(DATA)/../score.py" --data "$(DATA)"
SUITES := $(addprefix bench-,notes history gate distil learning moments)
WITH_DATA := $(addprefix bench-,silence scale encrypted)
REPLAYS := $(addprefix bench-,claude-code codex)
SELF_CONTAINED := $(addprefix bench-,hook pages importing brains markdown citations text backfill)
BENCHMARKS := $(SUITES) bench-speed $(WITH_DATA) $(REPLAYS) $(SELF_CONTAINED) bench-load bench-faults
.PHONY: data $(BENCHMARKS)

data:
	@test -f "$(DATA)/../score.py" || { echo "Give DATA=folder, with score.py beside the folder."; exit 2; }

bench: data browser
	$(MAKE) --keep-going --jobs 1 $(BENCHMARKS)

$(SUITES): bench-%: data setup
	$(SCORE) $* --server $(BIN)/kenning

bench-speed: data setup
	$(BIN)/uv pip install --quiet --python .venv 'pysqlite3>=0.6'  # which the baseline needs
	$(SCORE) speed --server '$(BIN)/python "$(DATA)/../textbook.py"'
	$(SCORE) speed --server $(BIN)/kenning

$(WITH_DATA): bench-%: data setup
	$(BIN)/python -m benchmarks.$* "$(DATA)"

$(REPLAYS): bench-%: data setup
	$(BIN)/python -m benchmarks.replay "$(DATA)" --agent $*

$(SELF_CONTAINED): bench-%: browser
	$(BIN)/python -m benchmarks.$*

bench-load: data setup
	store=$$(mktemp -d) && trap 'rm -r "$$store"' EXIT \
		&& $(BIN)/python -m benchmarks.scale "$(DATA)" --sizes 100000 --home "$$store" \
		&& $(BIN)/python -m benchmarks.load --store "$$store" --workers 1 2 4 \
		&& $(BIN)/python -m benchmarks.load --store "$$store"

bench-faults: setup
	KILLS=50 $(BIN)/pytest -s tests/operations/test_faults.py

release: setup
	$(BIN)/python -m scripts.release

pin: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev --output-file requirements.txt pyproject.toml
