# `make conformance-project` holds the project loader against `dbt parse`; PROJECT=DIR takes another project.
.PHONY: conformance conformance-project

conformance: conformance-project

$(BUILD)/describe-project: $(BUILD)/tests/projects/describe.o $(OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINK_FLAGS)

conformance-project: $(BUILD)/batchproof $(BUILD)/describe-project dbt-env
	$(DBT_ENV)/bin/python tests/projects/conformance.py $(BUILD)/batchproof $(BUILD)/describe-project \
		$(DBT_ENV)/bin/dbt $(PROJECT)

# `make conformance-newest` does so for what came with dbt 1.12. That dbt is installed without its experimental parser,
# a download that nothing here uses. Its DuckDB must write files that the C library can read.
NEWEST_DBT_ENV ?= $(BUILD)/python/dbt-newest

.PHONY: conformance-newest

$(NEWEST_DBT_ENV)/complete: mk/project.mk
	scripts/python-env $(@D) --no-deps dbt-core==1.12.6 dbt-duckdb==1.12.0
	sed -n '/experimental-parser/d; s/^Requires-Dist: //p' $(@D)/lib/*/site-packages/dbt_core-*/METADATA >$(@D)/needs
	$(@D)/bin/pip install --quiet --disable-pip-version-check --no-warn-conflicts --requirement $(@D)/needs \
		duckdb==$(DUCKDB_VERSION) time-machine
	touch $@

conformance-newest: $(BUILD)/batchproof $(NEWEST_DBT_ENV)/complete $(LIBDUCKDB)
	BATCHPROOF_LIBDUCKDB=$(LIBDUCKDB) $(NEWEST_DBT_ENV)/bin/python tests/projects/newest.py $(BUILD)/batchproof

-include $(BUILD)/tests/projects/describe.d

# Debian has no actionlint, so it comes from conda-forge unless it is on the PATH.
ACTIONLINT ?= $(or $(shell command -v actionlint),$(BUILD)/actionlint/bin/actionlint)

.PHONY: lint-ci-job

$(BUILD)/actionlint/bin/actionlint:
	micromamba create --quiet --yes --prefix $(abspath $(BUILD))/actionlint --channel conda-forge actionlint

lint-ci-job: $(ACTIONLINT)
	@mkdir -p $(BUILD)
	sed -n '/^name: batchproof$$/,/^```$$/p' docs/ci.md | sed '$$d' >$(BUILD)/ci-job.yml
	sed -n '/^name: batchproof verify$$/,/^```$$/p' docs/verify.md | sed '$$d' >$(BUILD)/verify-job.yml
	$(ACTIONLINT) $(BUILD)/ci-job.yml $(BUILD)/verify-job.yml
